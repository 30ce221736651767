#include <fmt/ranges.h>

#include <boost/json.hpp>

#include "apps/commands/commands.hpp"
#include "core/phases/rewrite_log.hpp"
#include "sdk/driver/options/shared_options.hpp"

namespace onnxconv::apps {
namespace {

namespace json = boost::json;

// Neighbours that differ in their op alone.
struct Row {
  std::string name;
  int64_t stage;
  const core::Plugin* plugin;
  /// Empty if it is tried on every node.
  std::vector<std::string> ops{};
};

std::vector<Row> rows_of(const core::Registry& registry) {
  std::vector<Row> rows;
  for (const auto& [entry, plugin] : registry.rewrites()) {
    const std::string op = entry.op;
    const auto continues = [&](const Row& row) {
      return row.name == entry.name && row.stage == entry.stage && row.plugin == plugin;
    };
    if (rows.empty() || op.empty() || !continues(rows.back())) {
      rows.push_back({entry.name, entry.stage, plugin});
    }
    if (!op.empty()) rows.back().ops.push_back(op);
  }
  return rows;
}

json::object to_json(const Row& row) {
  const bool is_named = core::is_named_stage(row.stage);
  return {{"name", row.name},
          {"stage", row.stage},
          {"stage_name", is_named ? json::value(core::stage_name(row.stage)) : json::value()},
          {"plugin", row.plugin->name},
          {"file", row.plugin->file.string()},
          {"built_in", row.plugin->built_in},
          {"ops", json::value_from(row.ops)}};
}

void print(const Row& row) {
  const core::Plugin& plugin = *row.plugin;
  fmt::print("{:4} {:16} {:28} {:16} {}{}\n", row.stage, core::stage_name(row.stage), row.name,
             plugin.name, row.ops.empty() ? "any op" : fmt::to_string(fmt::join(row.ops, ", ")),
             plugin.built_in ? "" : fmt::format(" ({})", plugin.file.string()));
}

int list_rewrites(const Arguments& arguments) {
  if (!arguments.operands().empty()) throw UsageError("rewrites takes only options");
  const core::Registry registry = load_plugins(arguments);
  json::array rows;
  for (const Row& row : rows_of(registry)) {
    rows.push_back(to_json(row));
    if (!arguments.has("json")) print(row);
  }
  if (arguments.has("json")) fmt::print("{}\n", json::serialize(rows));
  return 0;
}

}  // namespace

Command rewrites_command() {
  return {"rewrites",
          "rewrites",
          "Lists the rewrites in the order in which they run: stage, name, plugin and ops.",
          {{"Options", {{"json", nullptr, "print the list as JSON"}}}, plugin_group()},
          list_rewrites};
}

}  // namespace onnxconv::apps
