onnxconv_add_plugin(int8_layers)

# Where the processor has VNNI, the suite would never reach the kernel's other path.
if(TARGET test_int8_layers AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_test(NAME int8_layers_avx2 COMMAND test_int8_layers)
  set_tests_properties(int8_layers_avx2 PROPERTIES
    LABELS int8_layers
    ENVIRONMENT CXXFLAGS=-march=x86-64-v3)
endif()
