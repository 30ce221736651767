cmake_minimum_required(VERSION 3.25...3.30)
project(onnxconv VERSION 0.1.0 LANGUAGES CXX)

option(ONNXCONV_TESTS "Build the tests, and the library with which plugins are tested"
  ${PROJECT_IS_TOP_LEVEL})
option(ONNXCONV_PYTHON_MODULE "Build the native part of the Python package" ${PROJECT_IS_TOP_LEVEL})
option(ONNXCONV_INSTALL "Add the rules that install and package onnxconv" ${PROJECT_IS_TOP_LEVEL})

if(CMAKE_CROSSCOMPILING AND NOT PROJECT_IS_TOP_LEVEL)
  message(FATAL_ERROR "onnxconv must run on this machine, so a cross build cannot compile it. "
    "Install it, use find_package or FIND_PACKAGE_ARGS, and set onnxconv_DIR to "
    "PREFIX/lib/cmake/onnxconv.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra)

find_package(Boost REQUIRED CONFIG COMPONENTS json program_options)
find_package(Protobuf REQUIRED CONFIG)
find_package(ONNX REQUIRED)
find_package(fmt REQUIRED)
find_package(libzip REQUIRED)
find_package(Eigen3 REQUIRED)
if(ONNXCONV_TESTS)
  find_package(Catch2 3 REQUIRED)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
endif()

# Our own test programs are built by the target `tests` only.
if(ONNXCONV_TESTS AND PROJECT_IS_TOP_LEVEL)
  set(_onnxconv_own_tests ON)
  enable_testing()
  add_custom_target(tests)
endif()

# The build folder is laid out like an installation. As a generator expression, the path gets no
# subfolder for each configuration.
set(_onnxconv_build_prefix $<1:${PROJECT_BINARY_DIR}>)

add_subdirectory(sdk)
add_subdirectory(core)
add_subdirectory(sdk/driver)
add_subdirectory(apps)
add_subdirectory(plugins)
get_property(_onnxconv_plugins GLOBAL PROPERTY ONNXCONV_BUILT_IN_PLUGINS)
add_dependencies(onnxconv_driver onnxconv_converter ${_onnxconv_plugins})
if(_onnxconv_own_tests)
  add_subdirectory(tests)
endif()
if(ONNXCONV_INSTALL)
  include(cmake/Install.cmake)
endif()
