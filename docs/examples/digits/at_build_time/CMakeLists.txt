# The same program, with the model converted as a part of the build.
cmake_minimum_required(VERSION 3.25)
project(read_digits CXX)

if(ONNXCONV_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(onnxconv GIT_REPOSITORY ${ONNXCONV_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(onnxconv)
else()
  find_package(onnxconv REQUIRED)
endif()

onnxconv_add_model(digits MODEL ../digits.onnx)

add_executable(read_digits ../main.cpp)
target_link_libraries(read_digits PRIVATE digits)

add_custom_target(demo
  COMMAND read_digits $<TARGET_PROPERTY:digits,ONNXCONV_WEIGHTS> ../samples.txt
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)
