onnxconv_add_plugin(fusion)
