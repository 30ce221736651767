onnxconv_add_plugin(reduce)
