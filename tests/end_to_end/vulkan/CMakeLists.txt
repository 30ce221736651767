cmake_minimum_required(VERSION 3.20)
project(vulkan CXX)

# GENERATED is the folder of net.onnxtxt, converted with --name net, --state and --device vulkan.
add_subdirectory(${GENERATED} net)
find_package(Threads REQUIRED)

add_executable(program main.cpp own_device.cpp)
target_include_directories(program SYSTEM PRIVATE ${ONNXCONV_VULKAN_HEADERS})
target_link_libraries(program PRIVATE net Threads::Threads ${CMAKE_DL_LIBS})

# With LD_PRELOAD, a program takes this for Vulkan's loader.
find_library(LOADER libvulkan.so.1 REQUIRED)
add_library(vulkan SHARED spy.cpp)
set_target_properties(vulkan PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY spy)
target_compile_definitions(vulkan PRIVATE LOADER="${LOADER}")
target_include_directories(vulkan SYSTEM PRIVATE ${ONNXCONV_VULKAN_HEADERS})
target_link_libraries(vulkan PRIVATE ${CMAKE_DL_LIBS})
