// The loaded plugins: their ops, rewrites and kernel sources.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onnxconv/abi.h"

namespace onnxconv::core {

struct Plugin {
  std::string name;
  std::filesystem::path file;
  bool built_in;
  /// NAME.hpp, if it has that kernel.
  std::string default_kernel;
  std::shared_ptr<void> library;
};

struct Op {
  oc_op functions;
  const Plugin* plugin;
  /// Whether it takes the place of another plugin's op. Rewrites keep off such a node.
  bool overrides;
};

struct Rewrite {
  oc_rewrite functions;
  const Plugin* plugin;
};

/// For messages: `the plugin NAME`, with its file unless it is built in.
std::string describe(const Plugin& plugin);
std::string describe(const Rewrite& rewrite);
std::string describe_override(const Op& op);

/// It must outlive every model that was converted with it.
class Registry {
 public:
  /// Loads each library in a folder. Its ops and kernels override those that were loaded before.
  void load_folder(const std::filesystem::path& folder, bool built_in);

  const std::deque<Plugin>& plugins() const { return plugins_; }

  /// The op as it is in an opset, or in its newest form. Null if no plugin has it.
  const Op* find(std::string_view op, int64_t opset) const;
  const Op* find_newest(std::string_view op) const;
  /// The forms of each op, the one that counts last.
  const std::map<std::string, std::deque<Op>, std::less<>>& ops() const { return ops_; }
  /// In the order in which they are tried, which docs/rewrites.md gives.
  const std::vector<Rewrite>& rewrites() const { return rewrites_; }

  /// The text of "onnxconv/kernels/FILE" or "onnxconv/runtime/FILE", or null.
  const std::string_view* source(std::string_view path) const;

 private:
  void load(const std::filesystem::path& file, bool built_in);

  std::deque<Plugin> plugins_;
  std::map<std::string, std::deque<Op>, std::less<>> ops_;
  std::vector<Rewrite> rewrites_;
  std::map<std::string, std::string_view, std::less<>> sources_ = sdk_sources();

  static std::map<std::string, std::string_view, std::less<>> sdk_sources();
};

}  // namespace onnxconv::core
