# GENERATED is the folder that `onnxconv digits.onnx --embed-weights` wrote.
cmake_minimum_required(VERSION 3.20)
project(bare_digits CXX)

set(ONNXCONV_BARE ON CACHE BOOL "")
add_subdirectory(${GENERATED} digits)

add_executable(bare_digits main.cpp)
target_compile_definitions(bare_digits PRIVATE BUFFER_BYTES=${BUFFER_BYTES})
target_compile_options(bare_digits PRIVATE -fno-exceptions -fno-rtti)
target_link_options(bare_digits PRIVATE LINKER:--gc-sections)
target_link_libraries(bare_digits PRIVATE digits)
