onnxconv_add_plugin(loop)
