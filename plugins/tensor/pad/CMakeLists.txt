onnxconv_add_plugin(pad LINK_KERNELS pad.cpp)
