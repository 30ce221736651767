# Test data, processes and the cache, which the test library shares with the command.
file(GLOB support CONFIGURE_DEPENDS data/*.cpp system/*.cpp)
add_library(onnxconv_support STATIC ${support} harness/messages.cpp)
target_link_libraries(onnxconv_support PUBLIC onnxconv_core)

file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp runner/*.cpp trace/*.cpp)
add_executable(onnxconv ${sources})
target_link_libraries(onnxconv PRIVATE onnxconv_support Boost::program_options)
set_target_properties(onnxconv PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS ONNXCONV_VERSION="${PROJECT_VERSION}")

_onnxconv_embed(onnxconv onnxconv_reference ${CMAKE_CURRENT_SOURCE_DIR}/trace/run_onnxruntime.py)

# The harness is compiled with each model, by the compiler and with the libraries found here.
file(GLOB harness CONFIGURE_DEPENDS harness/*)
_onnxconv_embed(onnxconv onnxconv_harness ${harness})
add_library(harness_sources OBJECT EXCLUDE_FROM_ALL harness/main.cpp harness/timing.cpp)
target_link_libraries(harness_sources PRIVATE onnxconv_core)
get_target_property(eigen Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(headers Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
cmake_path(GET headers PARENT_PATH prefix)
set_property(SOURCE runner/toolchain.cpp PROPERTY COMPILE_DEFINITIONS
  ONNXCONV_COMPILER="${CMAKE_CXX_COMPILER}" ONNXCONV_EIGEN="${eigen}" ONNXCONV_PREFIX="${prefix}")

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME command
  COMMAND Python3::Interpreter -m pytest -q -p no:cacheprovider apps/tests
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(command PROPERTIES LABELS command ENVIRONMENT ONNXCONV=$<TARGET_FILE:onnxconv>)
