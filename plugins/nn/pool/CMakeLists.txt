onnxconv_add_plugin(pool)
