#include "sdk/driver/runner/builder.hpp"

#include <algorithm>

#include "sdk/driver/runner/unit.hpp"
#include "sdk/driver/system/cache.hpp"
#include "sdk/driver/system/progress.hpp"

// Written by _onnxconv_embed.
extern const oc_kernel onnxconv_harness_files[];  // NOLINT(modernize-avoid-c-arrays)
extern const size_t onnxconv_harness_file_count;

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

bool is_small(const Converted* model) { return fs::file_size(model->weights) < 1'000'000; }

// How many of the first models share a unit. A large one is alone, and so stays in the cache.
size_t group_size(std::span<const Converted* const> models) {
  constexpr size_t most_models = 48;
  constexpr size_t most_code = 200'000;
  size_t count = 0;
  for (size_t code = 0; count < std::min(models.size(), most_models); ++count) {
    code += models[count]->code.size();
    if (code > most_code || !is_small(models[count])) break;
  }
  return std::max<size_t>(count, 1);
}

}  // namespace

Builder::Builder(const core::Registry& registry, BuildSettings settings)
    : settings_(std::move(settings)),
      toolchain_(find_compiler(nullptr), settings_.march, Product::program),
      sources_(registry) {
  const std::string folder = "sdk/driver/harness/";
  const std::span harness(onnxconv_harness_files, onnxconv_harness_file_count);
  sources_.add(folder, harness);
  for (const oc_kernel& file : harness) {
    const std::string name = folder + file.name;
    for (const auto& [path, text] : sources_.unit(name, sources_.text_of(name)).files) {
      const std::string source = fs::path(path).replace_extension(".cpp");
      if (!sources_.text_of(source).empty()) common_.insert(source);
    }
  }
}

void Builder::compile_library(Group models) {
  std::set<std::string> needed = common_;
  for (const Converted* model : models) {
    sources_.add(*model);
    needed.insert(model->sources.begin(), model->sources.end());
  }
  std::vector<std::pair<const std::string, Object>*> missing;
  for (const std::string& path : needed) {
    if (const auto [object, is_new] = objects_.try_emplace(path); is_new) {
      missing.push_back(&*object);
    }
  }
  if (missing.empty()) return;
  Progress progress("compiling kernels", missing.size());
  run_jobs(missing.size() + 1, settings_.jobs, [&](size_t i) {
    if (i == 0) return toolchain_.prepare_to_link();
    auto& [path, object] = *missing[i - 1];
    try {
      object.file = toolchain_.compile(sources_.unit(path, sources_.text_of(path)));
    } catch (const CompileError& error) {
      object.failure = error.what();
    }
    progress.advance();
  });
}

Words Builder::compile_objects(Group group, const std::string& unit) {
  std::set<std::string> sources = common_;
  for (const Converted* model : group) {
    sources.insert(model->sources.begin(), model->sources.end());
  }
  Words objects;
  for (const std::string& source : sources) {
    const Object& object = objects_.at(source);
    if (!object.failure.empty()) throw CompileError(object.failure);
    objects.push_back(object.file);
  }
  const std::string name = fmt::format("models_{:.12}.cpp", cache_key({unit}));
  objects.push_back(toolchain_.compile(sources_.unit(name, unit)));
  return objects;
}

void Builder::build_group(Group group, std::span<Built> results) {
  std::set<std::string> libraries;
  Words for_devices;
  for (const Converted* model : group) {
    libraries.insert(model->libraries.begin(), model->libraries.end());
    if (!model->device.empty()) for_devices = toolchain_.dynamic_loader();
  }
  try {
    const fs::path program =
        toolchain_.link(compile_objects(group, write_unit(group)) + for_devices, libraries);
    for (size_t i = 0; i < group.size(); ++i) {
      results[i] = {program, i, ""};
    }
  } catch (const CompileError& error) {
    if (group.size() == 1) {
      results[0].failure = error.what();
      return;
    }
    // Smaller groups pin the failure on its models.
    const size_t step = group.size() > 12 ? 6 : 1;
    for (size_t first = 0; first < group.size(); first += step) {
      const size_t count = std::min(step, group.size() - first);
      build_group(group.subspan(first, count), results.subspan(first, count));
    }
  }
}

std::vector<Built> Builder::build(const std::vector<const Converted*>& models) {
  if (models.empty()) return {};
  compile_library(models);
  std::vector<Group> groups;
  for (Group rest = models; !rest.empty(); rest = rest.subspan(groups.back().size())) {
    groups.push_back(rest.first(group_size(rest)));
  }
  std::vector<Built> results(models.size());
  Progress progress("compiling", models.size());
  run_jobs(groups.size(), settings_.jobs, [&](size_t i) {
    const auto first = static_cast<size_t>(groups[i].data() - models.data());
    build_group(groups[i], std::span(results).subspan(first, groups[i].size()));
    progress.advance(groups[i].size());
  });
  return results;
}

}  // namespace onnxconv::driver
