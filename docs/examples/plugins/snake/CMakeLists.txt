onnxconv_add_plugin(snake)
