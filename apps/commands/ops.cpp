#include <fmt/format.h>

#include <boost/json.hpp>

#include "apps/commands/commands.hpp"
#include "core/ir/graph.hpp"
#include "sdk/driver/options/shared_options.hpp"

namespace onnxconv::apps {
namespace {

std::string print_opsets(const oc_op& op) {
  if (op.last_opset >= core::newest_opset) return fmt::format("{}+", op.first_opset);
  if (op.last_opset == op.first_opset) return fmt::to_string(op.first_opset);
  return fmt::format("{}-{}", op.first_opset, op.last_opset);
}

int list_ops(const Arguments& arguments) {
  if (!arguments.operands().empty()) throw UsageError("ops takes only options");
  const core::Registry registry = load_plugins(arguments);
  boost::json::array rows;
  for (const auto& [name, forms] : registry.ops()) {
    for (const core::Op& form : forms) {
      const std::string opsets = print_opsets(form.functions);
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
  if (arguments.has("json")) fmt::print("{}\n", boost::json::serialize(rows));
  return 0;
}

}  // namespace

Command ops_command() {
  return {"ops",
          "ops",
          "Lists each op that a plugin provides, with its opsets.",
          {{"Options", {{"json", nullptr, "print the list as JSON"}}}, plugin_group()},
          list_ops};
}

}  // namespace onnxconv::apps
