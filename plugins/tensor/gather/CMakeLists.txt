onnxconv_add_plugin(gather)
