# A shared library, so that a suite links in an instant and needs none of onnxconv's dependencies.
get_target_property(type Catch2::Catch2 TYPE)
if(type STREQUAL STATIC_LIBRARY)
  message(FATAL_ERROR "Suites share Catch2 with the test library, so it must be a shared library. "
    "-DONNXCONV_TESTS=OFF builds onnxconv without it.")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(onnxconv_testing SHARED ${sources})
add_library(onnxconv::testing ALIAS onnxconv_testing)
target_include_directories(onnxconv_testing PUBLIC ../include)
target_compile_features(onnxconv_testing PUBLIC cxx_std_20)
target_link_libraries(onnxconv_testing PUBLIC Catch2::Catch2 PRIVATE onnxconv_driver_parts)
target_link_options(onnxconv_testing PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(onnxconv_testing PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${_onnxconv_build_prefix}/lib)
_onnxconv_embed(onnxconv_testing onnxconv_reference ${CMAKE_CURRENT_SOURCE_DIR}/reference.py)
add_dependencies(onnxconv_testing onnxconv)

if(_onnxconv_own_tests)
  _onnxconv_add_test(testing tests/checks.cpp)
endif()
