include(cmake/OnnxconvPlugin.cmake)

file(GLOB runtime CONFIGURE_DEPENDS runtime/*)
set(ONNXCONV_RUNTIME_FILES ${runtime} PARENT_SCOPE)
_onnxconv_stage(runtime ${runtime})

# The part of the runtime that needs no Eigen, with which plugins run kernels to fold.
add_library(onnxconv_runtime STATIC
  runtime/error.cpp runtime/memory.cpp runtime/shape.cpp runtime/strided.cpp runtime/tensor.cpp)
target_include_directories(onnxconv_runtime PUBLIC include ${CMAKE_BINARY_DIR}/include)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(onnxconv_sdk STATIC ${sources})
add_library(onnxconv::sdk ALIAS onnxconv_sdk)
target_link_libraries(onnxconv_sdk PUBLIC onnxconv_runtime)
_onnxconv_describe_sources(runtime_sources ${runtime})

add_subdirectory(testing)
