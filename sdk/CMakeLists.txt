include(cmake/OnnxconvModel.cmake)
include(cmake/OnnxconvPlugin.cmake)

file(GLOB_RECURSE runtime CONFIGURE_DEPENDS runtime/*)
set(ONNXCONV_RUNTIME_FILES ${runtime} PARENT_SCOPE)
_onnxconv_stage(${PROJECT_BINARY_DIR}/include/onnxconv/runtime ${runtime})

# The folders are for readers: generated code includes each file as onnxconv/kernels/NAME.
file(GLOB kernels CONFIGURE_DEPENDS kernels/*/*)
set(ONNXCONV_SHARED_KERNELS ${kernels} PARENT_SCOPE)
_onnxconv_stage(${PROJECT_BINARY_DIR}/include/onnxconv/kernels ${kernels})

# The part of the runtime that needs no Eigen, with which plugins run kernels to fold.
add_library(onnxconv_runtime STATIC
  runtime/conversion.cpp runtime/error.cpp runtime/memory.cpp runtime/pages.cpp runtime/shape.cpp
  runtime/strided.cpp runtime/tensor.cpp)
target_include_directories(onnxconv_runtime PUBLIC include ${PROJECT_BINARY_DIR}/include)
target_compile_features(onnxconv_runtime PUBLIC cxx_std_20)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(onnxconv_sdk STATIC ${sources})
add_library(onnxconv::sdk ALIAS onnxconv_sdk)
target_link_libraries(onnxconv_sdk PUBLIC onnxconv_runtime)
_onnxconv_describe_sources(runtime_sources ${runtime} ${kernels})

add_library(onnxconv_abi INTERFACE)
add_library(onnxconv::abi ALIAS onnxconv_abi)
target_include_directories(onnxconv_abi INTERFACE include)

if(ONNXCONV_TESTS)
  add_subdirectory(testing)
endif()
