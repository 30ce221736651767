onnxconv_add_plugin(faulty)
set_target_properties(plugin_faulty PROPERTIES
  EXCLUDE_FROM_ALL ON
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/faulty_plugin)
add_dependencies(tests plugin_faulty)
