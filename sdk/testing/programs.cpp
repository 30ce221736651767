#include "sdk/testing/programs.hpp"

namespace onnxconv::testing {

const char* const onnxconv_program = ONNXCONV_COMMAND;
const char* const python_program = ONNXCONV_PYTHON;

}  // namespace onnxconv::testing
