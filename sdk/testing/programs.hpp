// The programs that the test library calls.
#pragma once

#include <string>

namespace onnxconv::testing {

/// The command that was built or installed with this library.
const std::string& onnxconv_program();
/// One that has the packages onnx and onnxruntime. ONNXCONV_PYTHON names another.
const std::string& python_program();

/// Makes the command load the plugins that this suite tests, unless they are built in.
void load_tested_plugins();

}  // namespace onnxconv::testing
