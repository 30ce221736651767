cmake_minimum_required(VERSION 3.25)
project(convert CXX)

find_package(onnxconv REQUIRED)

add_executable(convert main.cpp)
target_link_libraries(convert PRIVATE onnxconv::driver)
