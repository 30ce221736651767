onnxconv_add_plugin(norm)
