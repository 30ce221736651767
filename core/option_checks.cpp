#include "core/option_checks.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/ir/printer.hpp"
#include "core/suggestions.hpp"

namespace onnxconv::core {
namespace {

void check_disabled_rewrites(const Options& options, const Registry& registry) {
  std::set<std::string> names;
  for (const Rewrite& rewrite : registry.rewrites()) {
    names.insert(rewrite.functions.name);
  }
  for (const std::string& name : options.disabled_rewrites) {
    if (names.contains(name)) continue;
    refuse(
        "--disable-rewrite names {}, which no loaded plugin has.{} `onnxconv rewrites` lists all",
        quote(name), suggest(name, names));
  }
}

// Which keys a plugin has shows only when it asks for them.
void check_plugin_options(const Options& options, const Registry& registry) {
  std::set<std::string> plugins;
  for (const Plugin& plugin : registry.plugins()) {
    plugins.insert(plugin.name);
  }
  for (const auto& option : options.plugin_options) {
    const std::string& name = option.first;
    const auto is_named = [&](const std::string& plugin) { return name.starts_with(plugin + "."); };
    if (std::ranges::any_of(plugins, is_named)) continue;
    refuse("--plugin-option {} names no loaded plugin.{}", quote(name),
           suggest(name.substr(0, name.find('.')), plugins));
  }
}

void check_device(const Options& options, const Registry& registry) {
  std::set<std::string> names{Options().device};
  for (const auto& [name, target] : registry.targets()) {
    names.insert(name);
  }
  if (names.contains(options.device)) return;
  refuse("--device is {}, but must be one of {}", quote(options.device), fmt::join(names, ", "));
}

}  // namespace

void check_against_plugins(const Options& options, const Registry& registry) {
  check_device(options, registry);
  check_disabled_rewrites(options, registry);
  check_plugin_options(options, registry);
}

}  // namespace onnxconv::core
