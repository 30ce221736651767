# A shared library, so that a suite links in an instant and needs none of onnxconv's dependencies.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(onnxconv_testing SHARED EXCLUDE_FROM_ALL ${sources})
add_library(onnxconv::testing ALIAS onnxconv_testing)
target_include_directories(onnxconv_testing PUBLIC ../include)
target_link_libraries(onnxconv_testing PUBLIC Catch2::Catch2 PRIVATE onnxconv_support)
target_link_options(onnxconv_testing PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(onnxconv_testing PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
set_property(SOURCE programs.cpp PROPERTY COMPILE_DEFINITIONS
  ONNXCONV_COMMAND="$<TARGET_FILE:onnxconv>" ONNXCONV_PYTHON="${Python3_EXECUTABLE}")
_onnxconv_embed(onnxconv_testing onnxconv_reference ${CMAKE_CURRENT_SOURCE_DIR}/reference.py)
add_dependencies(onnxconv_testing onnxconv)

onnxconv_add_test(testing tests/checks.cpp)
