onnxconv_add_plugin(transpose)
# The plugin calls this shared kernel to fold.
target_sources(plugin_transpose PRIVATE ${PROJECT_SOURCE_DIR}/sdk/kernels/layout/transpose.cpp)
