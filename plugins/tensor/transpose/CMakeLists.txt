onnxconv_add_plugin(transpose LINK_KERNELS transpose.cpp)
