#include "apps/commands/commands.hpp"
#include "core/output/folder.hpp"
#include "sdk/driver/options/shared_options.hpp"
#include "sdk/driver/runner/builder.hpp"
#include "sdk/driver/system/supervisor.hpp"

namespace onnxconv::apps {
namespace {

namespace fs = std::filesystem;

int compile(const Arguments& arguments) {
  const std::string& file = arguments.operand("MODEL");
  const fs::path folder = arguments.required("output");
  core::Options options = conversion_options(arguments);
  options.c_api = true;
  BuildSettings settings = build_settings(arguments);
  settings.shared = true;

  // Both files are renamed into place, so a program that has the old ones loaded keeps them.
  const fs::path scratch = supervise(folder);
  const core::Registry registry = load_plugins(arguments);
  const Converted model = convert_to_run(file, options, registry, scratch / "weights");
  const fs::path weights = folder / (model.name + ".safetensors");
  const fs::path library = folder / (model.name + ".so");
  core::refuse_foreign_weights(weights);
  core::refuse_file_without(library, model.name + "_c_api");
  fs::copy_file(Builder(registry, settings).build_shared(model), scratch / "library");
  fs::rename(model.weights, weights);
  fs::rename(scratch / "library", library);
  fmt::print("{}\n", library.string());
  return 0;
}

}  // namespace

Command compile_command() {
  OptionGroup building = execution_group();
  std::erase_if(building.options,
                [](const auto& option) { return std::string_view(option.name) == "threads"; });
  return {"compile",
          "compile MODEL -o DIR",
          "Builds NAME.so, which has the model's C API, beside its weights, and prints its path.",
          {{"Options", {{"output,o", "DIR", "the folder to write"}}},
           building,
           conversion_group(),
           plugin_group()},
          compile};
}

}  // namespace onnxconv::apps
