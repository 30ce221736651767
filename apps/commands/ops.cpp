#include <fmt/format.h>

#include <boost/json.hpp>

#include "apps/commands/commands.hpp"
#include "core/import/signatures.hpp"
#include "core/import/standard.hpp"
#include "core/phases/infer.hpp"
#include "sdk/driver/options/shared_options.hpp"

namespace onnxconv::apps {
namespace {

std::string print_opsets(int64_t first, int64_t last) {
  if (last >= core::newest_opset()) return fmt::format("{}+", first);
  if (last == first) return fmt::to_string(first);
  return fmt::format("{}-{}", first, last);
}

int list_ops(const Arguments& arguments) {
  if (!arguments.operands().empty()) throw UsageError("ops takes only options");
  const core::Registry registry = load_plugins(arguments);
  boost::json::array rows;
  for (const auto& [name, forms] : registry.ops()) {
    for (const core::Op& form : forms) {
      const std::string opsets =
          print_opsets(form.functions.first_opset, form.functions.last_opset);
      const core::Plugin& plugin = *form.plugin;
      rows.push_back(boost::json::object{{"op", name},
                                         {"opsets", opsets},
                                         {"plugin", plugin.name},
                                         {"file", plugin.file.string()},
                                         {"built_in", plugin.built_in},
                                         {"overrides", form.overrides}});
      if (arguments.has("json")) continue;
      fmt::print("{:44} {:7} {}{}{}\n", name, opsets, plugin.name,
                 plugin.built_in ? "" : fmt::format(" ({})", plugin.file.string()),
                 form.overrides ? ", overriding" : "");
    }
  }
  for (const auto& [name, first] : core::ops_with_bodies()) {
    int64_t end = first;
    while (end <= core::newest_opset() && registry.find(name, end) == nullptr &&
           core::is_supported(registry, name, end)) {
      ++end;
    }
    if (end == first) continue;
    const std::string opsets = print_opsets(first, end - 1);
    rows.push_back(boost::json::object{{"op", name},
                                       {"opsets", opsets},
                                       {"plugin", ""},
                                       {"file", ""},
                                       {"built_in", true},
                                       {"overrides", false}});
    if (!arguments.has("json")) fmt::print("{:44} {:7} its function body\n", name, opsets);
  }
  if (arguments.has("json")) fmt::print("{}\n", boost::json::serialize(rows));
  return 0;
}

}  // namespace

Command ops_command() {
  return {"ops",
          "ops",
          "Lists each op that a plugin or a function body provides, with its opsets.",
          {{"Options", {{"json", nullptr, "print the list as JSON"}}}, plugin_group()},
          list_ops};
}

}  // namespace onnxconv::apps
