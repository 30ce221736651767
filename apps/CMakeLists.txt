# Test data, processes and the cache, which the test library shares with the command.
file(GLOB support CONFIGURE_DEPENDS data/*.cpp system/*.cpp)
add_library(onnxconv_support STATIC ${support} harness/messages.cpp)
target_link_libraries(onnxconv_support PUBLIC onnxconv_core)

file(GLOB sources CONFIGURE_DEPENDS *.cpp commands/*.cpp runner/*.cpp verify/*.cpp trace/*.cpp)
add_executable(onnxconv ${sources})
add_executable(onnxconv::onnxconv ALIAS onnxconv)
target_link_libraries(onnxconv PRIVATE onnxconv_support Boost::program_options)
set_target_properties(onnxconv PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${_onnxconv_build_prefix}/bin)
set_source_files_properties(main.cpp PROPERTIES
  COMPILE_DEFINITIONS ONNXCONV_VERSION="${PROJECT_VERSION}")

# GCC sees an uninitialised member in Boost.JSON's conversions where there is none.
set_source_files_properties(runner/isolation.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
_onnxconv_embed(onnxconv onnxconv_reference ${CMAKE_CURRENT_SOURCE_DIR}/trace/run_onnxruntime.py)

file(GLOB template CONFIGURE_DEPENDS ../sdk/template/*)
_onnxconv_embed(onnxconv onnxconv_template ${template})

# The harness is compiled with each model: in the build folder, by the tools that were found here.
file(GLOB harness CONFIGURE_DEPENDS harness/*)
_onnxconv_embed(onnxconv onnxconv_harness ${harness})
_onnxconv_embed(onnxconv onnxconv_guard ${CMAKE_CURRENT_SOURCE_DIR}/guard/guard.hpp)
get_target_property(eigen Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
get_target_property(headers Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
cmake_path(GET headers PARENT_PATH libraries)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lib/onnxconv/tools.json CONTENT [[{
  "compiler": "@CMAKE_CXX_COMPILER@",
  "eigen": "@eigen@",
  "libraries": "@libraries@",
  "python": "@Python3_EXECUTABLE@"
}
]] @ONLY ESCAPE_QUOTES)

if(_onnxconv_own_tests)
  add_library(harness_sources OBJECT EXCLUDE_FROM_ALL harness/main.cpp harness/timing.cpp)
  target_link_libraries(harness_sources PRIVATE onnxconv_core)

  add_test(NAME command
    COMMAND Python3::Interpreter -m pytest -q -p no:cacheprovider apps/tests
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(command PROPERTIES
    LABELS command
    ENVIRONMENT ONNXCONV=$<TARGET_FILE:onnxconv>)
endif()
