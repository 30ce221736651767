cmake_minimum_required(VERSION 3.20)
project(state C CXX)

# GENERATED is the folder of a decoder that was converted with --name language_model, --state and --c-api.
add_subdirectory(${GENERATED} language_model)

add_executable(from_cpp from_cpp.cpp ../allocations/allocations.cpp)
target_link_libraries(from_cpp PRIVATE language_model)

add_executable(from_c from_c.c)
target_link_libraries(from_c PRIVATE language_model)
