onnxconv_add_plugin(det)
