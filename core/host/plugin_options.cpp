#include "core/host/plugin_options.hpp"

#include <fmt/ranges.h>

#include "core/host/registry.hpp"
#include "core/host/session.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

int32_t option(Session& session, oc_text key, oc_text* value) {
  const std::string* text =
      session.model.plugin_options->read(session.running_plugin().name, std::string(to_view(key)));
  if (text != nullptr) *value = to_text(*text);
  return text != nullptr ? 1 : 0;
}

}  // namespace

const std::string* PluginOptions::read(const std::string& plugin, const std::string& key) {
  asked_[plugin].insert(key);
  const auto found = given_.find(plugin + "." + key);
  if (found == given_.end()) return nullptr;
  read_.insert(found->first);
  return &found->second;
}

void PluginOptions::warn_of_unread(const Warn& warn) const {
  for (const auto& [name, value] : given_) {
    if (read_.contains(name)) continue;
    std::string others;
    for (const auto& [plugin, keys] : asked_) {
      if (name.starts_with(plugin + ".")) {
        others = fmt::format(". It asked for {}", fmt::join(keys, ", "));
      }
    }
    warn(
        fmt::format("nothing read --plugin-option {}: the plugin has no such option, or no use "
                    "for it in this model{}",
                    quote(name), others));
  }
}

const oc_options_extension& options_extension() {
  static constexpr oc_options_extension table{guarded<option>};
  return table;
}

}  // namespace onnxconv::core
