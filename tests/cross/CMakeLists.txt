cmake_minimum_required(VERSION 3.20)
project(cross CXX)

add_subdirectory(${GENERATED} classifier)
add_executable(program ${MAIN})
target_link_libraries(program PRIVATE classifier)
