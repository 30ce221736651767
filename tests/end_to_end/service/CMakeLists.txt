cmake_minimum_required(VERSION 3.20)
project(service CXX)

set(ONNXCONV_ISOLATE OFF CACHE BOOL "") # weights.cpp calls the runtime's WeightFile itself
add_subdirectory(${GENERATED} service)
foreach(program memory threads weights)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE service)
endforeach()
