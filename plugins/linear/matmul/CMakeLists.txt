onnxconv_add_plugin(matmul)
