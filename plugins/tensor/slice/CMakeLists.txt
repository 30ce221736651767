onnxconv_add_plugin(slice LINK_KERNELS slice.cpp)
