// The runtime's files and the kernels' files, which share one folder in generated code.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "onnxconv/abi.h"

namespace onnxconv::core {

struct Plugin;

class SourceFiles {
 public:
  /// Starts with those of the SDK.
  SourceFiles();

  /// Adds a plugin's kernels, and gives a warning for each name that another text has already.
  /// Such a file is added under a new name, which `plugin` records. One that the plugin cannot be
  /// using itself replaces the other instead. A built-in plugin is refused.
  std::vector<std::string> add(Plugin& plugin, std::span<const oc_kernel> kernels, bool has_ops);

  /// The text of "onnxconv/kernels/FILE" or "onnxconv/runtime/FILE", or null.
  const std::string_view* find(std::string_view path) const;
  /// Whether the SDK or a built-in plugin has that file.
  bool is_built_in(const std::string& path) const;

 private:
  struct File {
    std::string_view text;
    /// Null for the SDK.
    const Plugin* plugin = nullptr;
  };
  using Texts = std::map<std::string, std::string_view>;
  using Names = std::map<std::string, std::string>;

  const File* rival(const std::string& name, std::string_view text) const;
  std::string free_prefix(const Plugin& plugin, const Texts& own) const;
  Names new_names(const Texts& own, const std::string& prefix) const;

  std::map<std::string, File, std::less<>> files_;
  /// The texts whose includes follow a new name.
  std::deque<std::string> edited_;
};

}  // namespace onnxconv::core
