onnxconv_add_plugin(resize)
