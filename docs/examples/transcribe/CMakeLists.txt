cmake_minimum_required(VERSION 3.20)
project(transcribe CXX)

# GENERATED holds the two folders that onnxconv wrote, each under the name of its model.
add_subdirectory(${GENERATED}/whisper_encoder whisper_encoder)
add_subdirectory(${GENERATED}/whisper_decoder whisper_decoder)

add_executable(transcribe main.cpp)
target_link_libraries(transcribe PRIVATE whisper_encoder whisper_decoder)
