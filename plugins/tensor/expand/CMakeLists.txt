onnxconv_add_plugin(expand)
