// The loaded plugins: their ops, rewrites and kernel sources.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/host/sources.hpp"
#include "onnxconv/devices.h"

namespace onnxconv::core {

struct Plugin {
  std::string name;
  std::filesystem::path file;
  bool built_in;
  /// NAME.hpp, if it has that kernel.
  std::string default_kernel;
  std::shared_ptr<void> library;
  /// The new names of its kernel files whose own were taken.
  std::map<std::string, std::string> renamed_kernels{};

  /// The name in generated code of the file that the plugin knows by this one.
  std::string kernel_file(const std::string& own_name) const {
    return renamed_kernels.contains(own_name) ? renamed_kernels.at(own_name) : own_name;
  }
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

struct Lowering {
  oc_lowering functions;
  const Plugin* plugin;

  bool has_host_input(size_t index) const { return has_bit(functions.host_inputs, index); }
  bool has_host_output(size_t index) const { return has_bit(functions.host_outputs, index); }

 private:
  static bool has_bit(uint64_t bits, size_t index) {
    return index < 64 && (bits >> index & 1) != 0;
  }
};

/// For messages: `the plugin NAME`, with its file unless it is built in.
std::string describe(const Plugin& plugin);
std::string describe(const Rewrite& rewrite);
std::string describe_override(const Op& op);

/// It must outlive every model that was converted with it.
class Registry {
 public:
  /// Loads each library in a folder. Its ops override those that were loaded before.
  void load_folder(const std::filesystem::path& folder, bool built_in);

  const std::deque<Plugin>& plugins() const { return plugins_; }
  /// What the user should know about the plugins that were loaded.
  const std::vector<std::string>& warnings() const { return warnings_; }

  /// The op as it is in an opset, or in its newest form. Null if no plugin has it.
  const Op* find(std::string_view op, int64_t opset) const;
  const Op* find_newest(std::string_view op) const;
  /// The forms of each op, the one that counts last.
  const std::map<std::string, std::deque<Op>, std::less<>>& ops() const { return ops_; }
  /// In the order in which they are tried, which docs/rewrites.md gives.
  const std::vector<Rewrite>& rewrites() const { return rewrites_; }

  /// The devices besides the CPU, by their names.
  const std::map<std::string, oc_target>& targets() const { return targets_; }
  /// Those of an op, or with no op those for any, in the order in which they were loaded.
  std::span<const Lowering> lowerings(const std::string& device, const std::string& op) const;

  /// The text of "onnxconv/kernels/FILE" or "onnxconv/runtime/FILE", or null.
  const std::string_view* source(std::string_view path) const { return sources_.find(path); }
  bool is_built_in_source(const std::string& path) const { return sources_.is_built_in(path); }

 private:
  void load(const std::filesystem::path& file, bool built_in);

  std::deque<Plugin> plugins_;
  std::map<std::string, std::deque<Op>, std::less<>> ops_;
  std::vector<Rewrite> rewrites_;
  std::map<std::string, oc_target> targets_;
  std::map<std::pair<std::string, std::string>, std::vector<Lowering>> lowerings_;
  SourceFiles sources_;
  std::vector<std::string> warnings_;
};

}  // namespace onnxconv::core
