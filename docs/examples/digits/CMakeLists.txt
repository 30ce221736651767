cmake_minimum_required(VERSION 3.20)
project(read_digits CXX)

# GENERATED is the folder that `onnxconv digits.onnx` wrote. It defines the library `digits`.
add_subdirectory(${GENERATED} digits)

add_executable(read_digits main.cpp)
target_link_libraries(read_digits PRIVATE digits)
