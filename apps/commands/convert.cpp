#include "core/convert.hpp"

#include <fmt/ranges.h>

#include "apps/commands/commands.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/output/depfile.hpp"
#include "core/output/folder.hpp"
#include "sdk/driver/options/shared_options.hpp"

namespace onnxconv::apps {
namespace {

namespace fs = std::filesystem;

core::Destination destination_of(const Arguments& arguments) {
  core::Destination destination{arguments.required("output")};
  if (!arguments.has("weights")) return destination;
  destination.weights = arguments.text("weights", "");
  if (!destination.weights.has_filename() || fs::is_directory(destination.weights)) {
    throw UsageError(
        fmt::format("--weights takes the path of a file, not {:?}", destination.weights.string()));
  }
  return destination;
}

void check(const core::Generated& generated, const core::Destination& destination) {
  const core::Staleness found = core::check_folder(generated, destination);
  if (!found.differences.empty()) {
    core::refuse("{}\nthe output is stale: convert again without --check",
                 fmt::join(found.differences, "\n"));
  }
  if (found.weights_unchecked) {
    fmt::print(stderr,
               "onnxconv: the source is up to date. The folder has no weights, so none were "
               "checked: --weights says where they are\n");
  }
}

// The target is the manifest, since every conversion writes that, and writes it last.
std::string dependencies(const core::Conversion& conversion, const core::Registry& registry,
                         const core::Destination& destination) {
  std::vector<fs::path> files{fs::read_symlink("/proc/self/exe")};
  std::ranges::copy(conversion.files(), std::back_inserter(files));
  for (const core::Plugin& plugin : registry.plugins()) {
    files.push_back(plugin.file);
  }
  return core::print_depfile(destination.folder / core::manifest_path, files);
}

int convert(const Arguments& arguments) {
  const std::string& model = arguments.operand("MODEL");
  const core::Destination destination = destination_of(arguments);
  if (arguments.has("check") && (arguments.has("force") || arguments.has("depfile"))) {
    throw UsageError("--check writes nothing, so it goes with neither --force nor --depfile");
  }
  core::Options options = conversion_options(arguments);
  options.embed_weights = arguments.has("embed-weights");
  options.c_api = arguments.has("c-api");
  const core::Registry registry = load_plugins(arguments);
  core::Conversion conversion(model, options, registry);
  const core::Generated generated = conversion.generate();
  if (arguments.has("check")) {
    check(generated, destination);
    return 0;
  }
  if (arguments.has("depfile")) {
    core::write_file(arguments.required("depfile"),
                     dependencies(conversion, registry, destination));
  }
  core::write_folder(generated, destination, arguments.has("force"));
  return 0;
}

}  // namespace

Command convert_command() {
  return {"convert",
          "MODEL -o DIR",
          "Writes the model's source, its weights and a CMakeLists.txt.",
          {{"Options",
            {{"output,o", "DIR", "the folder to write"},
             {"weights", "FILE", "write the weights there, and not into the folder"},
             {"check", nullptr, "write nothing, and fail if the output is stale"},
             {"force", nullptr, "overwrite generated files that were edited"},
             {"depfile", "FILE", "list the files that were read, for Make or Ninja"},
             {"c-api", nullptr, "also write NAME_c.h, an interface in C"},
             {"embed-weights", nullptr, "link the weights into the library"}}},
           conversion_group(),
           plugin_group()},
          convert};
}

}  // namespace onnxconv::apps
