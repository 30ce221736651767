#include "sdk/driver/compile/source_tree.hpp"

#include "sdk/driver/compile/vulkan_tools.hpp"
#include "sdk/driver/runner/converted.hpp"
#include "sdk/driver/system/cache.hpp"

namespace onnxconv::driver {

namespace fs = std::filesystem;

std::string Unit::key(std::vector<std::string_view> ingredients) const {
  ingredients.emplace_back(path);
  for (const auto& [name, text] : files) {
    ingredients.insert(ingredients.end(), {name, text});
  }
  return cache_key(ingredients);
}

SourceTree::SourceTree(const core::Registry& registry)
    : registry_(registry), folder_(fs::temp_directory_path()) {}

void SourceTree::add(const std::string& folder, std::span<const oc_kernel> files) {
  for (const oc_kernel& file : files) {
    own_[folder + file.name].assign(file.text.data, file.text.size);
  }
}

void SourceTree::add(const Converted& model) {
  own_.insert(model.shaders.begin(), model.shaders.end());
  if (model.device != "vulkan") return;
  own_.insert(vulkan_tools().headers.begin(), vulkan_tools().headers.end());
}

std::string_view SourceTree::text_of(const std::string& path) const {
  if (const auto found = own_.find(path); found != own_.end()) return found->second;
  const std::string_view* text = registry_.source(path);
  return text != nullptr ? *text : "";
}

std::string_view SourceTree::included_text(const std::string& path) {
  const std::string shader = fs::path(path).replace_extension();
  if (!path.ends_with(".comp.inc") || text_of(shader).empty()) return text_of(path);
  if (const std::lock_guard lock(writing_); compiled_shaders_.contains(path)) {
    return compiled_shaders_.at(path);
  }
  std::string words = compile_shader(unit(shader, text_of(shader)));
  const std::lock_guard lock(writing_);
  return compiled_shaders_.try_emplace(path, std::move(words)).first->second;
}

void SourceTree::collect(const std::string& path, std::string_view text, Unit& unit) {
  if (text.empty() || !unit.files.emplace(path, text).second) return;
  constexpr std::string_view directive = "#include ";
  for (size_t at = text.find(directive); at != text.npos; at = text.find(directive, at)) {
    at = std::min(at + directive.size() + 1, text.size());
    const std::string name(text.substr(at, text.find_first_of("\">\n", at) - at));
    const std::string sibling = fs::path(path).replace_filename(name);
    collect(name, included_text(name), unit);
    collect(sibling, included_text(sibling), unit);
  }
}

Unit SourceTree::unit(const std::string& path, std::string_view text) {
  Unit result{folder(), path, {}};
  collect(path, text, result);
  for (const std::lock_guard lock(writing_); const auto& [name, content] : result.files) {
    if (written_.insert(name).second) core::write_file(folder() / name, content);
  }
  return result;
}

}  // namespace onnxconv::driver
