cmake_minimum_required(VERSION 3.25)
project(two_models CXX)
find_package(onnxconv REQUIRED)

onnxconv_add_model(plain MODEL net.onnx ARCH x86-64 PLUGINS ${PLUGINS})
onnxconv_add_model(tuned MODEL net.onnx ARCH x86-64 x86-64-v3 x86-64-v4 OPTIONS --embed-weights)

add_executable(two_models main.cpp)
target_link_libraries(two_models PRIVATE plain tuned)
