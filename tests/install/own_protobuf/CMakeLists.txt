# The example of the library, in a program that has another protobuf.
cmake_minimum_required(VERSION 3.25)
project(own_protobuf CXX)

find_package(onnxconv REQUIRED)

add_library(protobuf SHARED protobuf.cpp)
add_executable(convert ../../../docs/examples/convert/main.cpp)
target_link_libraries(convert PRIVATE protobuf onnxconv::driver)
target_link_options(convert PRIVATE LINKER:--no-as-needed)
