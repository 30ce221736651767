#include "sdk/driver/compile/source_tree.hpp"

namespace onnxconv::driver {

namespace fs = std::filesystem;

SourceTree::SourceTree(const core::Registry& registry)
    : registry_(registry), folder_(fs::temp_directory_path()) {}

void SourceTree::add(const std::string& folder, std::span<const oc_kernel> files) {
  for (const oc_kernel& file : files) {
    own_[folder + file.name] = {file.text.data, file.text.size};
  }
}

std::string_view SourceTree::text_of(const std::string& path) const {
  if (const auto found = own_.find(path); found != own_.end()) return found->second;
  const std::string_view* text = registry_.source(path);
  return text != nullptr ? *text : "";
}

void SourceTree::collect(const std::string& path, std::string_view text, Unit& unit) const {
  if (text.empty() || !unit.files.emplace(path, text).second) return;
  constexpr std::string_view directive = "#include \"";
  for (size_t at = text.find(directive); at != text.npos; at = text.find(directive, at)) {
    at += directive.size();
    const std::string name(text.substr(at, text.find('"', at) - at));
    const std::string sibling = fs::path(path).replace_filename(name);
    collect(name, text_of(name), unit);
    collect(sibling, text_of(sibling), unit);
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
