onnxconv_add_plugin(cast)
