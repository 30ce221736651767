cmake_minimum_required(VERSION 3.20)
project(interface C CXX)

add_subdirectory(${GENERATED} lookup)

add_executable(from_c from_c.c)
set_target_properties(from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(from_c PRIVATE -pedantic)
target_link_libraries(from_c PRIVATE lookup)

add_executable(from_cpp from_cpp.cpp)
target_link_libraries(from_cpp PRIVATE lookup)
