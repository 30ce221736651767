file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(onnxconv_core STATIC ${sources})
target_include_directories(onnxconv_core PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(onnxconv_core PUBLIC BOOST_DLL_USE_STD_FS)
target_link_libraries(onnxconv_core PUBLIC
  onnxconv_runtime Boost::json fmt::fmt ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf
  ${CMAKE_DL_LIBS})
_onnxconv_embed(onnxconv_core onnxconv_runtime ${ONNXCONV_RUNTIME_FILES})
_onnxconv_embed(onnxconv_core onnxconv_kernels ${ONNXCONV_SHARED_KERNELS})
file(GLOB scripts CONFIGURE_DEPENDS ../sdk/cmake/model/*)
_onnxconv_embed(onnxconv_core onnxconv_cmake ${scripts})
_onnxconv_embed(onnxconv_core onnxconv_signatures ${CMAKE_CURRENT_SOURCE_DIR}/import/signatures.json)
