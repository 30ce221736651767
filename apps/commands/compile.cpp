#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "apps/commands/commands.hpp"
#include "apps/description.hpp"
#include "core/output/folder.hpp"
#include "sdk/driver/compile/library_builder.hpp"
#include "sdk/driver/options/shared_options.hpp"
#include "sdk/driver/runner/builder.hpp"
#include "sdk/driver/system/progress.hpp"
#include "sdk/driver/system/supervisor.hpp"

namespace onnxconv::apps {
namespace {

namespace fs = std::filesystem;

LibrarySettings library_settings(const Arguments& arguments) {
  LibrarySettings settings{
      .marches = {}, .is_static = arguments.has("static"), .jobs = build_settings(arguments).jobs};
  std::string marches = "native";
  if (arguments.has("target")) {
    Words names;
    for (const Target& target : targets()) {
      names.emplace_back(target.name);
    }
    settings.target =
        &*std::ranges::find(targets(), arguments.choice("target", names), &Target::name);
    marches = settings.target->marches;
  }
  boost::split(settings.marches, arguments.text("march", marches), boost::is_any_of(","));
  return settings;
}

// It needs no other file.
std::string header_of(const Converted& model, const core::Registry& registry) {
  const std::string path = "onnxconv/runtime/c_api.h";
  return boost::replace_first_copy(model.c_header, fmt::format("#include \"{}\"\n", path),
                                   *registry.source(path));
}

// The part of a weights file that says which code it is for.
std::string signature_of(const fs::path& weights) {
  const core::MappedFile file = core::map_file(weights);
  const std::string_view start = file.bytes.substr(0, 200);
  const size_t first = std::min(start.find("fingerprint"), start.size());
  return std::string(start.substr(first, start.find("checksum") - first));
}

// The libraries for several systems may share a folder, and so its weights.
void warn_of_stale_libraries(const Converted& model, const fs::path& weights,
                             const Words& written) {
  if (!fs::exists(weights) || signature_of(weights) == signature_of(model.weights)) return;
  for (const std::string& name : library_names(model.name)) {
    const fs::path file = weights.parent_path() / name;
    if (!fs::exists(file) || std::ranges::count(written, name) > 0) continue;
    print_warning(fmt::format(
        "{} is from another conversion, and will refuse the new weights. Compile it again",
        file.string()));
  }
}

int compile(const Arguments& arguments) {
  const std::string& file = arguments.operand("MODEL");
  const fs::path folder = arguments.required("output");
  core::Options options = conversion_options(arguments);
  options.c_api = true;
  options.embed_weights = arguments.has("embed-weights");
  const LibrarySettings settings = library_settings(arguments);
  const std::string target = arguments.text("target", "");
  if (options.device != "cpu" && (target.starts_with("wasm") || target.ends_with("macos"))) {
    throw UsageError(fmt::format("--device {} needs a driver for Linux or Windows, and not for {}",
                                 options.device, target));
  }

  // The files are renamed into place, so a program that has the old ones loaded keeps them.
  const fs::path scratch = supervise(folder);
  const core::Registry registry = load_plugins(arguments);
  boost::json::object description;
  const Converted model = [&] {
    const Progress progress(options.prints() ? "" : "converting");
    core::Conversion conversion(fs::path(file), options, registry);
    description = describe_file(conversion, registry);
    return convert_to_run(conversion, scratch / "weights");
  }();

  LibraryBuilder builder(registry, settings);
  Words names = builder.file_names(model.name);
  names.push_back(model.name + "_c.h");
  for (const std::string& name : names) {
    core::refuse_file_without(folder / name, model.name + "_c_api");
  }
  const fs::path weights = folder / (model.name + ".safetensors");
  if (!options.embed_weights) core::refuse_foreign_weights(weights);
  builder.build(model, scratch);
  core::write_file(scratch / names.back(), header_of(model, registry));
  if (!options.embed_weights) {
    warn_of_stale_libraries(model, weights, names);
    fs::rename(model.weights, weights);
  }
  for (const std::string& name : names) {
    fs::rename(scratch / name, folder / name);
  }

  const std::string library = folder / names[0];
  description["library"] = library;
  fmt::print("{}\n", arguments.has("json") ? boost::json::serialize(description) : library);
  return 0;
}

}  // namespace

Command compile_command() {
  return {
      "compile",
      "compile MODEL -o DIR",
      "Builds a library with the model's C API, beside its header and weights, and prints its "
      "path.",
      {{"Options",
        {{"output,o", "DIR", "the folder to write"},
         {"target", "SYSTEM",
          "x86_64-linux, x86_64-windows, aarch64-linux, aarch64-macos or wasm32-wasi"},
         {"static", nullptr, "build a static library"},
         {"embed-weights", nullptr, "link the weights into the library"},
         {"march", "ARCH,...", "compile for these processors (default: native, or the target's)"},
         {"jobs,j", "N", "run N compilers at a time (default: one for each core)"},
         {"json", nullptr,
          "print the path, the files that were read and what the model declares"}}},
       conversion_group(),
       plugin_group()},
      compile};
}

}  // namespace onnxconv::apps
