// Where the programs are that the test library calls.
#pragma once

namespace onnxconv::testing {

extern const char* const onnxconv_program;
/// One that has the packages onnx and onnxruntime.
extern const char* const python_program;

}  // namespace onnxconv::testing
