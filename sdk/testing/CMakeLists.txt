add_library(onnxconv_testing INTERFACE)
add_library(onnxconv::testing ALIAS onnxconv_testing)
target_link_libraries(onnxconv_testing INTERFACE Catch2::Catch2WithMain)
