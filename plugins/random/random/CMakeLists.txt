onnxconv_add_plugin(random)
