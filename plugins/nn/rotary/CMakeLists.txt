onnxconv_add_plugin(rotary)
