#include "core/phases/infer.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/host/session.hpp"
#include "core/identifiers.hpp"
#include "core/import/standard.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

// Ends a node whose problem is on record already.
struct Reported : std::exception {};

bool is_untyped(const Value* value) { return value != nullptr && value->type.element == 0; }

bool is_replaced(const Node& node) {
  return std::ranges::all_of(node.outputs, [](const Value* output) {
    return output == nullptr || output->replacement != nullptr;
  });
}

// The op's name comes from the model, so only a plain one goes into a command that will be copied.
std::string advise_plugin(const std::string& op) {
  const size_t colons = op.find("::");
  const std::string name = colons == std::string::npos ? op : op.substr(colons + 2);
  const std::string domain = colons == std::string::npos ? "ai.onnx" : op.substr(0, colons);
  const bool plain = is_dotted_name(name) && is_dotted_name(domain);
  return fmt::format(
      "a plugin can add an op: start one with `onnxconv new-plugin NAME --op {} --domain {} -o "
      "DIR`, and load it with --plugins",
      plain ? name : "OP", plain ? domain : "DOMAIN");
}

}  // namespace

std::vector<std::string> Inferrer::infer_main() {
  infer_graph(model_.main);
  std::vector<std::string> lines;
  for (const auto& [op, found] : unsupported_) {
    lines.push_back(fmt::format("unsupported op {} (opset {}): {} node{}, such as {}", op.first,
                                op.second, found.count, found.count == 1 ? "" : "s",
                                found.example));
  }
  if (!lines.empty()) lines.push_back(advise_plugin(unsupported_.begin()->first.first));
  lines.insert(lines.end(), problems_.begin(), problems_.end());
  expect(lines.empty() == (failed_nodes_ == 0), "a node failed without a reason");
  return lines;
}

void Inferrer::infer_graph(Graph& graph) {
  for (auto position = graph.nodes.begin(); position != graph.nodes.end();) {
    Node& node = **position;
    bool failed = true;
    try {
      infer_node(node);
      failed = false;
    } catch (const ModelError& error) {
      if (problems_.size() >= max_problems) break;
      problems_.push_back(describe(node) + ": " + error.what());
    } catch (const Reported&) {  // NOLINT(bugprone-empty-catch): handled below
    }
    ++position;
    if (failed) {
      ++failed_nodes_;
      for (Value* output : node.outputs) {
        if (output != nullptr) output->type = {};
      }
    } else if (is_replaced(node)) {
      model_.remove(node);
    }
  }
}

bool is_supported(const Registry& registry, const std::string& op, int64_t opset) {
  if (registry.ops().empty()) return false;
  return registry.find(op, opset) != nullptr ||
         has_function_body(op, opset, [&](const std::string& inner, int64_t inner_opset) {
           return is_supported(registry, inner, inner_opset);
         });
}

void Inferrer::note_unsupported(const std::string& op, int64_t opset, const Node& example) {
  Unsupported& entry = unsupported_[{op, opset}];
  if (entry.count++ == 0) entry.example = describe(example);
}

void Inferrer::infer_node(Node& node) {
  const Op* op = registry_.find(node.op, node.opset);
  // The model's own function is the op that its author meant, unless the user brings a plugin.
  const onnx::FunctionProto* function =
      op == nullptr || op->plugin->built_in ? importer_.local_function(*node.source) : nullptr;
  if (std::ranges::any_of(node.inputs, is_untyped) ||
      (function == nullptr && op == nullptr && !is_supported(registry_, node.op, node.opset))) {
    importer_.visit_ops(node, [&](const std::string& name, int64_t opset) {
      if (!is_supported(registry_, name, opset)) note_unsupported(name, opset, node);
    });
    throw Reported();
  }
  if (function != nullptr) {
    forward_outputs(node, importer_.import_call(node, *function, false));
    return;
  }
  check_signature(model_, node);
  if (op == nullptr) {
    forward_outputs(node, importer_.import_call(node, importer_.keep(function_body(node)), true));
    return;
  }
  node.implementation = op;
  run_plugin(node);
}

void Inferrer::run_plugin(Node& node) {
  const oc_op& op = node.implementation->functions;
  Session session{.model = model_, .node = node, .inferrer = this};
  void* config = session.call(op.extract_config, op.data);
  node.config = std::shared_ptr<void>(config, op.destroy_config);
  for (const Attribute& attribute : node.attributes) {
    if (!attribute.read && attribute.kind != OC_GRAPH) {
      refuse("the attribute {} is not known for this op and opset", quote(attribute.name));
    }
  }
  node.traits = op.traits | (op.node_traits != nullptr ? session.call(op.node_traits, config) : 0);
  if (op.expression != nullptr || (node.traits & OC_ANY_LAYOUT) != 0) node.traits |= OC_ELEMENTWISE;
  if ((node.traits & OC_RESHAPES) != 0) node.traits |= OC_SELECTS;
  if ((node.traits & OC_SELECTS) != 0) node.traits |= OC_MOVES_DATA;
  session.call(op.infer_types, config);
  if (is_replaced(node)) return;
  if (const auto found = std::ranges::find_if(node.outputs, is_untyped);
      found != node.outputs.end()) {
    refuse("its output {} is not supported", quote((*found)->name));
  }
  if (op.fold != nullptr) session.call(op.fold, config);
  for (Value* output : node.outputs) {
    if (output != nullptr && output->replacement == nullptr) model_.name_unknown_dims(*output);
  }
}

void Inferrer::forward_outputs(Node& node, const std::vector<Value*>& results) {
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i] == nullptr) continue;
    if (i >= results.size() || results[i] == nullptr) {
      refuse("it has {} outputs, but its body gives no output {}", node.outputs.size(), i);
    }
    // A value that is new here takes the name that the rest of the graph knows it by.
    if (is_untyped(results[i])) results[i]->name = node.outputs[i]->name;
    model_.replace(*node.outputs[i], *results[i]);
  }
}

Graph& Inferrer::infer_body(Node& owner, Attribute& attribute, const std::vector<Type>& inputs) {
  if (attribute.body != nullptr) model_.discard(*attribute.body);
  Graph& body = *(attribute.body = model_.new_graph(&owner));
  for (const Type& type : inputs) {
    Value* input = body.inputs.emplace_back(model_.new_value("", &body));
    input->type = type;
    model_.name_unknown_dims(*input);
  }
  for (Value* output :
       importer_.import_body(owner, attribute, body.inputs, body, body.nodes.end())) {
    if (output == nullptr) refuse("its {} has an output without a name", attribute.name);
    body.add_output(output);
  }
  const size_t failed_before = failed_nodes_;
  infer_graph(body);
  if (failed_nodes_ > failed_before || std::ranges::any_of(body.outputs(), is_untyped)) {
    throw Reported();
  }
  return body;
}

void Inferrer::inline_body(Node& owner, Attribute& attribute, const std::vector<Value*>& inputs) {
  forward_outputs(owner, importer_.import_body(owner, attribute, inputs, *owner.graph,
                                               std::next(owner.position)));
}

}  // namespace onnxconv::core
