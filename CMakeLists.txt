cmake_minimum_required(VERSION 3.30)
project(onnxconv VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra)

find_package(Boost REQUIRED COMPONENTS json program_options)
find_package(Protobuf REQUIRED CONFIG)
find_package(ONNX REQUIRED)
find_package(fmt REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(Catch2 3 REQUIRED)

# Test programs are built by the target `tests` only.
enable_testing()
add_custom_target(tests)

add_subdirectory(sdk)
add_subdirectory(core)
add_subdirectory(apps)

file(GLOB plugins CONFIGURE_DEPENDS plugins/*/*/CMakeLists.txt)
foreach(plugin IN LISTS plugins)
  cmake_path(GET plugin PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

add_subdirectory(tests)
