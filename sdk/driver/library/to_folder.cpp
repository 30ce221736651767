#include "sdk/driver/library/to_folder.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>

#include "core/convert.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/identifiers.hpp"
#include "core/output/depfile.hpp"
#include "core/output/folder.hpp"
#include "sdk/driver/system/installation.hpp"

namespace onnxconv::driver {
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

std::string namespace_of(const Arguments& arguments) {
  if (!arguments.has("namespace")) return "";
  std::string given = arguments.text("namespace", "");
  if (given == "onnxconv::models") return "";
  std::vector<std::string> parts;
  boost::iter_split(parts, given, boost::first_finder("::"));
  const auto serves = [](const std::string& part) {
    return core::is_identifier(part) && core::Identifiers().is_free(part);
  };
  if (!std::ranges::all_of(parts, serves) || parts[0] == "onnxconv" || parts[0] == "std") {
    throw UsageError(
        fmt::format("--namespace takes one of yours, such as acme::vision, not {:?}", given));
  }
  return given;
}

void check(const core::Generated& generated, const core::Destination& destination,
           const core::Warn& warn) {
  const core::Staleness found = core::check_folder(generated, destination);
  if (!found.differences.empty()) {
    core::refuse("{}\nthe output is stale: convert again without --check",
                 fmt::join(found.differences, "\n"));
  }
  if (found.weights_unchecked) {
    warn(
        "the source is up to date. The folder has no weights, so none were checked: --weights says "
        "where they are");
  }
}

// The target is the manifest, since every conversion writes that, and writes it last.
std::string dependencies(const core::Conversion& conversion, const core::Registry& registry,
                         const core::Destination& destination) {
  std::vector<fs::path> files{own_file()};
  std::ranges::copy(conversion.files(), std::back_inserter(files));
  for (const core::Plugin& plugin : registry.plugins()) {
    files.push_back(plugin.file);
  }
  return core::print_depfile(destination.folder / core::manifest_path, files);
}

}  // namespace

void convert_to_folder(const core::ModelFile& model, const Arguments& arguments,
                       const Listener& listener) {
  const core::Destination destination = destination_of(arguments);
  if (arguments.has("check") && (arguments.has("force") || arguments.has("depfile"))) {
    throw UsageError("--check writes nothing, so it goes with neither --force nor --depfile");
  }
  core::Options options = conversion_options(arguments, listener);
  options.embed_weights = arguments.has("embed-weights");
  options.c_api = arguments.has("c-api");
  options.cpp_namespace = namespace_of(arguments);
  const core::Registry registry = load_plugins(arguments, listener);
  core::Conversion conversion(model, options, registry);
  const core::Generated generated = conversion.generate();
  if (arguments.has("check")) {
    check(generated, destination, listener.warn);
    return;
  }
  if (arguments.has("depfile")) {
    core::write_file(arguments.required("depfile"),
                     dependencies(conversion, registry, destination));
  }
  core::write_folder(generated, destination, arguments.has("force"));
}

std::vector<OptionGroup> folder_groups() {
  return {{"Options",
           {{"output,o", "DIR", "the folder to write"},
            {"weights", "FILE", "write the weights there, and not into the folder"},
            {"check", nullptr, "write nothing, and fail if the output is stale"},
            {"force", nullptr, "overwrite generated files that were edited"},
            {"depfile", "FILE", "list the files that were read, for Make or Ninja"},
            {"namespace", "NAME", "put the class there, and not in onnxconv::models"},
            {"c-api", nullptr, "also write NAME_c.h, an interface in C"},
            {"embed-weights", nullptr, "link the weights into the library"}}},
          conversion_group(),
          plugin_group()};
}

std::string describe_failure(const std::exception& error) {
  if (dynamic_cast<const std::runtime_error*>(&error) != nullptr) return error.what();
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return "out of memory";
  return fmt::format("a bug in onnxconv or in a plugin: {}", error.what());
}

}  // namespace onnxconv::driver
