onnxconv_add_plugin(if)
