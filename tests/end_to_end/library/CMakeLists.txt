# A generated folder, converted with --name net --c-api, as the net.so that the Python package loads.
cmake_minimum_required(VERSION 3.20)
project(library CXX)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_subdirectory(${GENERATED} net)

add_library(module MODULE entry.cpp)
set_target_properties(module PROPERTIES OUTPUT_NAME net PREFIX "")
target_link_libraries(module PRIVATE net)
