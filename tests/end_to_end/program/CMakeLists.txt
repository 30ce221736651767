cmake_minimum_required(VERSION 3.20)
project(program CXX)

add_subdirectory(${GENERATED} net)
add_executable(program main.cpp ../allocations/allocations.cpp)
target_link_libraries(program PRIVATE net)
