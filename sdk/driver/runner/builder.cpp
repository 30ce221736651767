#include "sdk/driver/runner/builder.hpp"

#include <algorithm>
#include <array>

#include "sdk/driver/runner/unit.hpp"
#include "sdk/driver/system/cache.hpp"
#include "sdk/driver/system/progress.hpp"

// Written by _onnxconv_embed.
extern const oc_kernel onnxconv_harness_files[];  // NOLINT(modernize-avoid-c-arrays)
extern const size_t onnxconv_harness_file_count;
extern const oc_kernel onnxconv_guard_files[];  // NOLINT(modernize-avoid-c-arrays)
extern const oc_kernel onnxconv_cmake_files[];  // NOLINT(modernize-avoid-c-arrays)
extern const size_t onnxconv_cmake_file_count;

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view exported =
    R"(extern "C" [[gnu::visibility("default")]] const struct onnxconv_api* {}();
)";

constexpr std::string_view unguarded = R"(#define {} onnxconv_unguarded_api
{}
#include "sdk/cmake/model/build.hpp"
ONNXCONV_DESCRIBE_BUILD;
)";

constexpr std::string_view guard = R"(#include "sdk/driver/guard/guard.hpp"
extern "C" [[gnu::visibility("default")]] const onnxconv_api* {}() {{
  static const onnxconv_api api = guarded_table("{}");
  return &api;
}}
)";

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
    : registry_(registry),
      settings_(std::move(settings)),
      toolchain_(settings_.march, settings_.shared, *registry.source("onnxconv/runtime/eigen.hpp")),
      folder_(fs::temp_directory_path()) {
  const auto add = [&](const std::string& folder, std::span<const oc_kernel> files) {
    for (const oc_kernel& file : files) {
      harness_[folder + file.name] = {file.text.data, file.text.size};
    }
  };
  if (settings_.shared) {
    add("sdk/driver/guard/", {onnxconv_guard_files, 1});
    add("sdk/cmake/model/", {onnxconv_cmake_files, onnxconv_cmake_file_count});
    return;
  }
  add("sdk/driver/harness/", {onnxconv_harness_files, onnxconv_harness_file_count});
  Sources needed;
  for (const auto& [path, text] : harness_) {
    collect(path, text, needed);
  }
  for (const auto& [path, text] : needed) {
    const std::string source = fs::path(path).replace_extension(".cpp");
    if (!text_of(source).empty()) common_.insert(source);
  }
}

std::string_view Builder::text_of(const std::string& path) const {
  if (const auto found = harness_.find(path); found != harness_.end()) return found->second;
  const std::string_view* text = registry_.source(path);
  return text != nullptr ? *text : "";
}

// Adds a file and all that it includes.
void Builder::collect(const std::string& path, std::string_view text, Sources& sources) const {
  if (text.empty() || !sources.emplace(path, text).second) return;
  constexpr std::string_view directive = "#include \"";
  for (size_t at = text.find(directive); at != text.npos; at = text.find(directive, at)) {
    at += directive.size();
    const std::string name(text.substr(at, text.find('"', at) - at));
    const std::string sibling = fs::path(path).replace_filename(name);
    collect(name, text_of(name), sources);
    collect(sibling, text_of(sibling), sources);
  }
}

fs::path Builder::compile(const std::string& path, std::string_view text,
                          Instructions instructions) {
  Sources sources;
  collect(path, text, sources);
  for (const std::lock_guard lock(writing_); const auto& [name, content] : sources) {
    if (written_.insert(name).second) core::write_file(folder_.path() / name, content);
  }
  return toolchain_.compile(folder_.path(), path, sources, instructions);
}

void Builder::compile_library(Group models) {
  std::set<std::string> needed = common_;
  for (const Converted* model : models) {
    needed.insert(model->sources.begin(), model->sources.end());
  }
  std::vector<std::pair<const std::string, Object>*> missing;
  for (const std::string& path : needed) {
    if (const auto [object, is_new] = objects_.try_emplace(path); is_new) {
      missing.push_back(&*object);
    }
  }
  Progress progress("compiling kernels", missing.size());
  run_jobs(missing.size(), settings_.jobs, [&](size_t i) {
    auto& [path, object] = *missing[i];
    try {
      object.file = compile(path, text_of(path));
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
  objects.push_back(compile(name, unit));
  return objects;
}

void Builder::build_group(Group group, std::span<Built> results) {
  std::set<std::string> libraries;
  for (const Converted* model : group) {
    libraries.insert(model->libraries.begin(), model->libraries.end());
  }
  try {
    const fs::path program = toolchain_.link(compile_objects(group, write_unit(group)), libraries);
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

fs::path Builder::build_shared(const Converted& model) {
  const std::array group{&model};
  compile_library(group);
  const Progress progress("compiling");
  const std::string entry = model.name + "_c_api";
  if (!toolchain_.checks_processor()) {
    const Words objects = compile_objects(group, fmt::format(exported, entry) + model.code);
    return toolchain_.link_library(objects, model.libraries, entry);
  }
  const Words tuned = compile_objects(group, fmt::format(unguarded, entry, model.code));
  // A linker keeps the first copy of an inline function, so the guard comes first.
  const Words objects{
      compile("guard.cpp", fmt::format(guard, entry, model.name), Instructions::baseline),
      toolchain_.merge(tuned, text_of("sdk/cmake/model/initializers.ld"))};
  return toolchain_.link_library(objects, model.libraries, entry);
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
