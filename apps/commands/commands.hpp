// The commands of onnxconv, each in a file of its name.
#pragma once

#include <string_view>
#include <vector>

#include "sdk/driver/options/arguments.hpp"

namespace onnxconv::apps {

using namespace driver;

struct Command {
  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  std::vector<OptionGroup> options;
  /// Gives the exit status.
  int (*run)(const Arguments& arguments);
};

Command convert_command();
Command run_command();
Command verify_command();
Command bench_command();
Command compile_command();
Command quantize_command();
Command inspect_command();
Command ops_command();
Command rewrites_command();
Command new_plugin_command();
Command path_command();

}  // namespace onnxconv::apps
