cmake_minimum_required(VERSION 3.20)
project(vad_stream CXX)

# GENERATED is the folder that `onnxconv silero_vad.onnx --name vad --state state=stateN` wrote.
add_subdirectory(${GENERATED} vad)

add_executable(vad_stream main.cpp)
target_link_libraries(vad_stream PRIVATE vad)
