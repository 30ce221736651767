onnxconv_add_plugin(conv)
