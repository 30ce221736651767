#include "core/convert.hpp"

#include "apps/commands/commands.hpp"
#include "apps/shared_options.hpp"

namespace onnxconv::apps {
namespace {

int convert(const Arguments& arguments) {
  const std::string& model = arguments.operand("MODEL");
  const std::string folder = arguments.required("output");
  const core::Options options = conversion_options(arguments);
  const core::Registry registry = load_plugins(arguments);
  core::Conversion conversion(model, options, registry);
  core::write_folder(conversion.generate(), folder);
  return 0;
}

}  // namespace

Command convert_command() {
  return {"convert",
          "MODEL -o DIR",
          "Writes the model's source, its weights and a CMakeLists.txt.",
          {{"Options", {{"output,o", "DIR", "the folder to write"}}},
           conversion_group(),
           plugin_group()},
          convert};
}

}  // namespace onnxconv::apps
