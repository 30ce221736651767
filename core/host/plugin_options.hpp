// What the user gave with --plugin-option, and what the plugins asked for.
#pragma once

#include <map>
#include <set>
#include <string>

#include "core/options.hpp"
#include "onnxconv/extensions.h"

namespace onnxconv::core {

class PluginOptions {
 public:
  /// By PLUGIN.KEY.
  explicit PluginOptions(std::map<std::string, std::string> given) : given_(std::move(given)) {}

  /// Null if it was not given.
  const std::string* read(const std::string& plugin, const std::string& key);
  void warn_of_unread(const Warn& warn) const;

 private:
  std::map<std::string, std::string> given_;
  std::set<std::string> read_;
  /// The keys that each plugin asked for.
  std::map<std::string, std::set<std::string>> asked_;
};

const oc_options_extension& options_extension();

}  // namespace onnxconv::core
