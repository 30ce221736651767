#include "core/host/sources.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "core/error.hpp"
#include "core/host/registry.hpp"
#include "core/host/session.hpp"
#include "core/identifiers.hpp"

// Written by onnxconv_embed.
extern const oc_kernel onnxconv_runtime_files[];  // NOLINT(modernize-avoid-c-arrays)
extern const size_t onnxconv_runtime_file_count;
extern const oc_kernel onnxconv_kernels_files[];  // NOLINT(modernize-avoid-c-arrays)
extern const size_t onnxconv_kernels_file_count;

namespace onnxconv::core {
namespace {

std::string kernel_path(const std::string& name) { return "onnxconv/kernels/" + name; }

// A header brings along the .cpp file of the same stem, so the two change their names together.
std::string stem(const std::string& name) { return name.substr(0, name.rfind('.')); }

std::string with_new_includes(std::string_view text,
                              const std::map<std::string, std::string>& names) {
  std::string result(text);
  for (const auto& [name, new_name] : names) {
    for (const char* end : {"\"", ".inc\""}) {
      boost::replace_all(result, '"' + kernel_path(name) + end, '"' + kernel_path(new_name) + end);
    }
    boost::replace_all(result, "#include \"" + name + '"', "#include \"" + new_name + '"');
  }
  return result;
}

}  // namespace

SourceFiles::SourceFiles() {
  for (const oc_kernel& file : std::span(onnxconv_runtime_files, onnxconv_runtime_file_count)) {
    files_[std::string("onnxconv/runtime/") + file.name] = {to_view(file.text)};
  }
  for (const oc_kernel& file : std::span(onnxconv_kernels_files, onnxconv_kernels_file_count)) {
    const bool is_new = files_.emplace(kernel_path(file.name), File{to_view(file.text)}).second;
    if (!is_new) refuse("two folders of sdk/kernels have a file {}", file.name);
  }
}

std::vector<std::string> SourceFiles::add(Plugin& plugin, std::span<const oc_kernel> kernels,
                                          bool has_ops) {
  Texts own;
  for (const oc_kernel& kernel : kernels) {
    own[kernel.name] = to_view(kernel.text);
  }
  if (has_ops && !plugin.built_in)
    plugin.renamed_kernels = new_names(own, free_prefix(plugin, own));

  std::vector<std::string> warnings;
  for (auto [name, text] : own) {
    const std::string new_name = plugin.kernel_file(name);
    if (const File* other = rival(name, text)) {
      const std::string clash =
          fmt::format("{} and {} each have a kernel file {}", describe(plugin),
                      other->plugin != nullptr ? describe(*other->plugin) : "the SDK", name);
      if (plugin.built_in) refuse("{}: rename one", clash);
      warnings.push_back(
          new_name == name
              ? fmt::format("{}. That of {} replaces the other, for all ops", clash, plugin.name)
              : fmt::format("{}. Each keeps its own, and that of {} is written as {}", clash,
                            plugin.name, new_name));
    }
    if (!plugin.renamed_kernels.empty()) {
      text = edited_.emplace_back(with_new_includes(text, plugin.renamed_kernels));
    }
    File& file = files_[kernel_path(new_name)];
    if (file.text.data() == nullptr || file.text != text) file = {text, &plugin};
  }
  return warnings;
}

const std::string_view* SourceFiles::find(std::string_view path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? nullptr : &found->second.text;
}

bool SourceFiles::is_built_in(const std::string& path) const {
  const Plugin* owner = files_.at(path).plugin;
  return owner == nullptr || owner->built_in;
}

// The file that has this name and another text, or null.
const SourceFiles::File* SourceFiles::rival(const std::string& name, std::string_view text) const {
  const auto found = files_.find(kernel_path(name));
  return found != files_.end() && found->second.text != text ? &found->second : nullptr;
}

std::string SourceFiles::free_prefix(const Plugin& plugin, const Texts& own) const {
  std::string prefix = snake_case(plugin.name) + "_";
  const auto is_taken = [&](const Texts::value_type& file) {
    const std::string name = prefix + file.first;
    return own.contains(name) || files_.contains(kernel_path(name));
  };
  while (std::ranges::any_of(own, is_taken)) {
    prefix += "_";
  }
  return prefix;
}

// A file that equals another stops doing so when one that it includes gets a new name.
SourceFiles::Names SourceFiles::new_names(const Texts& own, const std::string& prefix) const {
  Names names;
  for (size_t before = SIZE_MAX; names.size() != before;) {
    before = names.size();
    for (const auto& [name, text] : own) {
      if (rival(name, with_new_includes(text, names)) == nullptr) continue;
      Names family;
      for (const auto& [other, unused] : own) {
        if (stem(other) == stem(name)) family[other] = prefix + other;
      }
      // A .cpp file alone can only be meant for the other's header.
      if (family.size() > 1 || !name.ends_with(".cpp")) names.merge(family);
    }
  }
  return names;
}

}  // namespace onnxconv::core
