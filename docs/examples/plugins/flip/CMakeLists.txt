onnxconv_add_plugin(flip)
