cmake_minimum_required(VERSION 3.25)
project(example_plugins LANGUAGES C CXX)

find_package(onnxconv REQUIRED)
enable_testing()

add_subdirectory(distance)
add_subdirectory(exact_tanh)
add_subdirectory(flip)
add_subdirectory(magnitude)
add_subdirectory(pixel_norm)
add_subdirectory(snake)
add_subdirectory(unit_rows)
