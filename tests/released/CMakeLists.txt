# Builds plugins as the author of one did with a past release. RELEASE is the tree of that release:
# its headers, its sources and its CMake functions are used, and none of today's.
cmake_minimum_required(VERSION 3.25)
project(released_plugins LANGUAGES C CXX)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_subdirectory(${RELEASE}/sdk sdk)
set_target_properties(onnxconv_sdk onnxconv_runtime PROPERTIES
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0)

add_subdirectory(plugin)
foreach(name exact_tanh flip magnitude snake)
  add_subdirectory(${RELEASE}/docs/examples/plugins/${name} ${name})
endforeach()
