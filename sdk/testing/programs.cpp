#include "sdk/testing/programs.hpp"

#include <cstdlib>

#include "sdk/driver/system/installation.hpp"
#include "sdk/driver/system/process.hpp"

// The folder, which onnxconv_add_plugin defines in the suite of an outside plugin.
extern "C" [[gnu::weak]] const char* const onnxconv_tested_plugins;

namespace onnxconv::testing {

const std::string& onnxconv_program() {
  static const std::string program = driver::own_prefix() / "bin/onnxconv";
  return program;
}

const std::string& python_program() {
  static const std::string given = driver::environment("ONNXCONV_PYTHON");
  static const std::string program =
      given.empty() ? driver::read_tools(driver::own_prefix()).python : given;
  return program;
}

void load_tested_plugins() {
  if (&onnxconv_tested_plugins == nullptr) return;
  const char* variable = "ONNXCONV_PLUGIN_PATH";
  setenv(variable, (driver::environment(variable) + ":" + onnxconv_tested_plugins).c_str(), 1);
}

}  // namespace onnxconv::testing
