onnxconv_add_plugin(tf_idf)
