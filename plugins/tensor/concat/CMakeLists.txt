onnxconv_add_plugin(concat)
