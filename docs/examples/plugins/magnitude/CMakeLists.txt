onnxconv_add_plugin(magnitude)
# Its fold runs the kernel, which must round as it does in generated code.
target_compile_options(plugin_magnitude PRIVATE -ffp-contract=off)
