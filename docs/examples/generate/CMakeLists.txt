cmake_minimum_required(VERSION 3.20)
project(generate CXX)

# GENERATED holds the folder that `onnxconv MODEL --name language_model --state ...` wrote, under that name.
add_subdirectory(${GENERATED}/language_model language_model)

add_executable(generate main.cpp)
target_link_libraries(generate PRIVATE language_model)
