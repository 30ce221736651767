#include "core/option_checks.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "core/error.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t best =
          std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter == b[j] ? 0 : 1)});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

// A sentence with the names that hold the given one or differ little from it, if there are any.
std::string suggest(const std::string& given, const std::set<std::string>& names) {
  constexpr size_t most = 5;
  std::set<std::pair<size_t, std::string>> near;
  for (const std::string& name : names) {
    const size_t distance = edit_distance(given, name);
    const bool holds = !given.empty() && name.find(given) != std::string::npos;
    if (holds || 3 * distance <= given.size()) near.emplace(distance, name);
  }
  std::vector<std::string> nearest;
  for (const auto& [distance, name] : near) {
    if (nearest.size() < most) nearest.push_back(quote(name));
  }
  return nearest.empty() ? "" : fmt::format(" Did you mean {}?", fmt::join(nearest, " or "));
}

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

}  // namespace

void check_against_plugins(const Options& options, const Registry& registry) {
  check_disabled_rewrites(options, registry);
  check_plugin_options(options, registry);
}

}  // namespace onnxconv::core
