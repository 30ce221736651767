onnxconv_add_plugin(vulkan)
