onnxconv_add_plugin(shape)
