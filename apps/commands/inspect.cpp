#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/json.hpp>

#include "apps/commands/commands.hpp"
#include "apps/description.hpp"
#include "apps/drawing.hpp"
#include "core/convert.hpp"
#include "core/identifiers.hpp"
#include "core/import/importer.hpp"
#include "core/import/state_pairs.hpp"
#include "core/ir/printer.hpp"
#include "sdk/driver/options/shared_options.hpp"
#include "sdk/driver/system/progress.hpp"

namespace onnxconv::apps {
namespace {

namespace json = boost::json;

json::object describe(const core::Model& model, const std::string& name, const core::Value& value) {
  return {{"name", name}, {"type", print_public_type(model.dims, value.type)}};
}

// With the file's own names of the dims, also those that are no symbols, since --dim takes them.
json::object describe_input(const core::Model& model, const core::Value& input) {
  json::object port = describe(model, input.name, input);
  const auto labels = model.dim_labels.find(&input);
  if (labels == model.dim_labels.end()) return port;
  std::vector<std::string> dims;
  for (const core::Dim dim : input.type.shape.value_or(std::vector<core::Dim>())) {
    const std::string label =
        dims.size() < labels->second.size() ? labels->second[dims.size()] : "";
    if (dim.is_constant() || label.empty() || label == "?") {
      dims.push_back(dim.is_constant() ? std::to_string(dim.constant) : "?");
    } else {
      dims.push_back(core::is_identifier(label) ? label : core::quote(label));
    }
  }
  port["type"] =
      fmt::format("{}[{}]", core::element_type(input.type.element).name, fmt::join(dims, ", "));
  return port;
}

void count_ops(const core::Graph& graph, std::map<std::string, int>& counts) {
  for (const core::Node* node : graph.nodes) {
    ++counts[node->op];
    for (const core::Graph* body : node->bodies()) {
      count_ops(*body, counts);
    }
  }
}

json::object summarize(const core::Conversion& conversion) {
  const core::Model& model = conversion.model();
  json::array inputs;
  for (const core::Value* input : model.main.inputs) {
    inputs.push_back(describe_input(model, *input));
  }
  json::array defaults;
  for (const core::DroppedInput& input : conversion.importer().dropped_inputs()) {
    if (input.reason != core::DroppedInput::Reason::has_default) continue;
    defaults.push_back(describe(model, input.name, *input.value));
  }
  json::array outputs;
  for (const core::Value* output : model.main.outputs()) {
    outputs.push_back(describe(model, model.output_names[outputs.size()], *output));
  }
  std::map<std::string, int> counts;
  count_ops(model.main, counts);
  json::array state;
  for (const auto& [input, output] : model.state_outputs.empty()
                                         ? core::suggest_state(model)
                                         : std::vector<core::StatePattern>()) {
    // It is meant to be pasted into a shell.
    const auto is_harmless = [](char c) {
      return core::is_word_part(c) || std::string_view("*.:/-").find(c) != std::string_view::npos;
    };
    if (std::ranges::all_of(input + output, is_harmless)) state.emplace_back(input + "=" + output);
  }
  return {{"inputs", inputs},
          {"defaults", defaults},
          {"outputs", outputs},
          {"state", state},
          {"metadata", metadata_of(model)},
          {"ops", json::value_from(counts)},
          {"problems", json::value_from(conversion.problems())}};
}

// Only a whole conversion tells where each step runs.
void add_placement(const std::string& file, const core::Options& given,
                   const core::Registry& registry, json::object& summary) {
  core::Options options = given.quiet();
  options.fallback = true;
  const core::Generated generated = core::Conversion({file}, options, registry).generate();
  summary["device_steps"] = generated.device_steps;
  summary["fallbacks"] = json::value_from(generated.fallbacks);
  if (given.fallback || generated.fallbacks.empty()) return;
  summary["problems"].as_array().emplace_back("--no-fallback lets no step fall back on the CPU");
}

void print_placement(const json::object& summary) {
  fmt::print("steps on the device: {}\n", summary.at("device_steps").as_uint64());
  const json::array& fallbacks = summary.at("fallbacks").as_array();
  if (!fallbacks.empty()) fmt::print("steps that fall back on the CPU\n");
  for (const json::value& fallback : fallbacks) {
    fmt::print("  {}\n", fallback.as_string().c_str());
  }
}

void print_ports(const char* title, const json::array& ports) {
  fmt::print("{}\n", title);
  for (const json::value& port : ports) {
    fmt::print("  {}: {}\n", core::quote(port.at("name").as_string()),
               port.at("type").as_string().c_str());
  }
}

void print(const json::object& summary) {
  print_ports("inputs", summary.at("inputs").as_array());
  if (const json::array& defaults = summary.at("defaults").as_array(); !defaults.empty()) {
    print_ports("inputs that keep their defaults, unless --as-input names them", defaults);
  }
  print_ports("outputs", summary.at("outputs").as_array());
  const json::array& state = summary.at("state").as_array();
  if (!state.empty()) fmt::print("outputs that seem to feed inputs, which a State can hold\n");
  for (const json::value& pattern : state) {
    fmt::print("  --state '{}'\n", pattern.as_string().c_str());
  }
  const json::object& metadata = summary.at("metadata").as_object();
  if (!metadata.empty()) fmt::print("metadata, which --json gives in full\n");
  for (const auto& [key, text] : metadata) {
    fmt::print("  {}: {}\n", core::quote(key), core::quote(text.as_string()));
  }
  fmt::print("ops that remain after folding\n");
  for (const auto& [op, count] : summary.at("ops").as_object()) {
    fmt::print("  {:5} {}\n", count.as_int64(), std::string_view(op));
  }
  if (summary.contains("device_steps")) print_placement(summary);
  const json::array& problems = summary.at("problems").as_array();
  fmt::print("{}\n", problems.empty() ? "every op is supported" : "problems");
  for (const json::value& problem : problems) {
    fmt::print("  {}\n", problem.as_string().c_str());
  }
}

int inspect(const Arguments& arguments) {
  const std::string& file = arguments.operand("MODEL");
  if (std::ranges::count_if(std::array{"graph", "dot", "json"},
                            [&](const char* form) { return arguments.has(form); }) > 1) {
    throw UsageError("--graph, --dot and --json exclude each other");
  }
  const core::Options options = conversion_options(arguments);
  const core::Registry registry = load_plugins(arguments);
  const core::Conversion conversion = [&] {
    const Progress progress(options.prints() ? "" : "reading");
    return core::Conversion({file}, options, registry);
  }();
  if (arguments.has("dot")) {
    fmt::print("{}", draw_graph(conversion.model()));
    for (const std::string& problem : conversion.problems()) {
      fmt::print(stderr, "{}\n", problem);
    }
    return conversion.problems().empty() ? 0 : 1;
  }
  json::object summary = summarize(conversion);
  if (options.device != "cpu" && conversion.problems().empty()) {
    add_placement(file, options, registry, summary);
  }
  if (arguments.has("json")) {
    fmt::print("{}\n", json::serialize(summary));
  } else {
    if (arguments.has("graph")) fmt::print("{}", core::print_graph(conversion.model()));
    print(summary);
  }
  return summary.at("problems").as_array().empty() ? 0 : 1;
}

}  // namespace

Command inspect_command() {
  return {"inspect",
          "inspect MODEL",
          "Shows the model's inputs, outputs and ops, and all that is unsupported.",
          {{"Options",
            {{"graph", nullptr, "also list each node, with its inferred shapes"},
             {"dot", nullptr, "print the graph and its shapes for Graphviz"},
             {"json", nullptr, "print the summary as JSON"}}},
           conversion_group(),
           plugin_group()},
          inspect};
}

}  // namespace onnxconv::apps
