#include "core/import/importer.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/import/model_file.hpp"
#include "core/import/module_path.hpp"
#include "core/import/node_order.hpp"
#include "core/import/node_weights.hpp"
#include "core/import/signatures.hpp"
#include "core/import/standard.hpp"
#include "core/import/types.hpp"
#include "core/ir/printer.hpp"
#include "core/suggestions.hpp"

namespace onnxconv::core {
namespace {

template <class Imports>
std::shared_ptr<const Opsets> read_opsets(const Imports& imports, Opsets opsets = {}) {
  for (const auto& entry : imports) {
    opsets[plain_domain(entry.domain())] = entry.version();
  }
  if (const int64_t opset = opsets.try_emplace("", 1).first->second; opset > newest_opset()) {
    refuse("the model uses opset {}, but the newest that is known is {}: export it for that", opset,
           newest_opset());
  }
  return std::make_shared<const Opsets>(std::move(opsets));
}

int64_t opset_of(const onnx::NodeProto& node, const Opsets& opsets) {
  const auto found = opsets.find(plain_domain(node.domain()));
  return found == opsets.end() ? 1 : found->second;
}

template <class Messages>
auto addresses(const Messages& messages) {
  return std::vector<const onnx::NodeProto*>(messages.pointer_begin(), messages.pointer_end());
}

std::vector<std::string> output_names(const onnx::GraphProto& graph) {
  std::vector<std::string> names;
  for (const auto& output : graph.output()) {
    names.push_back(output.name());
  }
  return names;
}

Value* look_up(const Scope* scope, const std::string& name) {
  for (; scope != nullptr; scope = scope->parent) {
    if (const auto found = scope->values.find(name); found != scope->values.end()) {
      return current(found->second);
    }
  }
  refuse(
      "the value {} is used but never defined: it must be an input, an initializer or a node's "
      "output",
      quote(name));
}

// Integers and bools are shapes, axes and masks, which training leaves alone.
bool may_be_learned(int32_t element) {
  return element != element::int64 && element != element::int32 && element != element::boolean;
}

bool refers(const onnx::AttributeProto& attribute) { return !attribute.ref_attr_name().empty(); }

}  // namespace

Importer::Importer(Model& model, const ModelFile& file)
    : model_(model),
      proto_(read_model_file(file)),
      tensors_(model, file.bytes ? std::filesystem::path() : file.path),
      functions_(*proto_) {}

void Importer::import_main(const Options& options, const std::map<std::string, Type>& cut_types) {
  const onnx::GraphProto& source = proto_->graph();
  Scope& scope = scopes_.emplace_back();
  scope.opsets = read_opsets(proto_->opset_import());
  import_initializers(source, scope);
  keeps_weights_in_nodes_ = keeps_weights_in_nodes(source);
  check_cut_names(options.from, "--from");
  check_cut_names(options.to, "--to");
  model_.output_names = options.to.empty() ? output_names(source) : options.to;
  import_inputs(options, cut_types, scope);
  for (const auto& entry : proto_->metadata_props()) {
    model_.metadata.emplace_back(entry.key(), entry.value());
  }
  if (model_.output_names.empty()) refuse("the graph has no outputs");
  const Place place{model_.main, model_.main.nodes.end()};
  try {
    for (Value* output :
         import_nodes(addresses(source.node()), model_.output_names, scope, place)) {
      if (output == nullptr) refuse("the graph has an output without a name");
      model_.main.add_output(output);
    }
  } catch (const ModelError& error) {
    if (options.from.empty() && options.to.empty()) throw;
    refuse("in the part of the main graph that --from and --to cut out: {}", error.what());
  }
}

std::vector<std::string> Importer::declared_outputs() const {
  return output_names(proto_->graph());
}

std::vector<std::string> Importer::computed_values() const {
  std::vector<std::string> names;
  for (const onnx::NodeProto& node : proto_->graph().node()) {
    names.insert(names.end(), node.output().begin(), node.output().end());
  }
  return names;
}

void Importer::check_cut_names(const std::vector<std::string>& given, const char* option) const {
  if (given.empty()) return;
  const std::vector<std::string> computed = computed_values();
  std::set<std::string> names(computed.begin(), computed.end());
  for (const auto& input : proto_->graph().input()) {
    names.insert(input.name());
  }
  for (const std::string& name : given) {
    if (names.contains(name) || scopes_.front().values.contains(name)) continue;
    refuse("{} names {}, but the main graph has no such value.{}", option, quote(name),
           suggest(name, names));
  }
}

void Importer::import_initializers(const onnx::GraphProto& source, Scope& scope) {
  const auto add = [&](Value* value) {
    value->learned = may_be_learned(value->type.element);
    scope.values[value->name] = value;
  };
  Problems problems;
  for (const auto& initializer : source.initializer()) {
    if (!tensors_.lacks_file_of(initializer)) {
      problems.attempt([&] { add(tensors_.read(initializer)); });
    }
  }
  for (const auto& initializer : source.sparse_initializer()) {
    problems.attempt([&] { add(tensors_.read(initializer)); });
  }
  problems.raise();
}

Scope& Importer::new_scope(const Node& origin) {
  expect(origin.scope != nullptr, "a node that a rewrite made has no body");
  const Scope& outer = *origin.scope;
  if (outer.depth >= max_nesting) {
    refuse("bodies and functions nest more than {} deep", max_nesting);
  }
  return scopes_.emplace_back(Scope{.parent = &outer,
                                    .opsets = outer.opsets,
                                    .arguments = outer.arguments,
                                    .origin = &origin,
                                    .expanded_from = outer.expanded_from,
                                    .depth = outer.depth + 1});
}

std::vector<Value*> Importer::import_body(const Node& owner, const Attribute& attribute,
                                          const std::vector<Value*>& inputs, Graph& graph,
                                          std::list<Node*>::iterator before) {
  const onnx::GraphProto& source = *attribute.source;
  Scope& scope = new_scope(owner);
  import_initializers(source, scope);
  std::vector<std::string> names;
  for (const auto& input : source.input()) {
    if (!scope.values.contains(input.name())) names.push_back(input.name());
  }
  if (names.size() != inputs.size()) {
    refuse("its {} has {} inputs, but must have {}", attribute.name, names.size(), inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    scope.values[names[i]] = inputs[i];
    if (inputs[i] != nullptr && inputs[i]->name.empty()) inputs[i]->name = names[i];
  }
  return import_nodes(addresses(source.node()), output_names(source), scope, {graph, before});
}

std::vector<Value*> Importer::import_call(const Node& call, const onnx::FunctionProto& function,
                                          bool is_standard) {
  if (std::ssize(call.inputs) > function.input_size()) {
    refuse("it has {} inputs, but its function takes {}", call.inputs.size(),
           function.input_size());
  }
  if (!is_standard) functions_.measure(function);
  Scope& scope = new_scope(call);
  scope.opsets = read_opsets(function.opset_import(), *scope.opsets);
  scope.arguments = is_standard ? default_attributes(call) : decltype(scope.arguments)();
  for (const auto* attributes : {&function.attribute_proto(), &call.source->attribute()}) {
    for (const onnx::AttributeProto& attribute : *attributes) {
      scope.arguments[attribute.name()] = &attribute;
    }
  }
  if (is_standard && scope.expanded_from == nullptr) scope.expanded_from = &call;
  for (int i = 0; i < function.input_size(); ++i) {
    scope.values[function.input(i)] = i < std::ssize(call.inputs) ? call.inputs[i] : nullptr;
  }
  std::vector<std::string> wanted;
  for (int i = 0; i < std::min<int64_t>(function.output_size(), std::ssize(call.outputs)); ++i) {
    wanted.push_back(call.outputs[i] != nullptr ? function.output(i) : "");
  }
  return import_nodes(addresses(function.node()), wanted, scope,
                      {*call.graph, std::next(call.position)});
}

std::vector<Value*> Importer::import_nodes(const NodeList& nodes,
                                           const std::vector<std::string>& outputs, Scope& scope,
                                           const Place& place) {
  if (scope.parent != nullptr) inner_nodes_ += nodes.size();
  if (inner_nodes_ > max_inner_nodes) {
    refuse("bodies and functions expand to more than {} nodes", max_inner_nodes);
  }
  const auto is_given = [&](const std::string& name) { return scope.values.contains(name); };
  Problems problems;
  for (const onnx::NodeProto* node : needed_nodes(nodes, outputs, is_given)) {
    problems.attempt([&] { import_node(*node, scope, place); });
  }
  problems.raise();
  std::vector<Value*> results;
  for (const std::string& name : outputs) {
    results.push_back(name.empty() ? nullptr : look_up(&scope, name));
  }
  return results;
}

// ONNX's own inliners drop the defaults of a function's attributes, so references are resolved
// here.
const onnx::NodeProto& Importer::with_arguments(const onnx::NodeProto& node, const Scope& scope) {
  const auto resolved = std::make_shared<onnx::NodeProto>(node);
  resolved->clear_attribute();
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    const auto argument = scope.arguments.find(attribute.ref_attr_name());
    if (refers(attribute) && argument == scope.arguments.end()) continue;
    onnx::AttributeProto& added = *resolved->add_attribute();
    added = refers(attribute) ? *argument->second : attribute;
    added.set_name(attribute.name());
  }
  return keep(resolved);
}

void Importer::import_node(const onnx::NodeProto& given, Scope& scope, const Place& place) {
  const onnx::NodeProto& source =
      std::ranges::any_of(given.attribute(), refers) ? with_arguments(given, scope) : given;
  Node node;
  node.name = source.name();
  node.path = module_path(source);
  if (node.path.empty() && scope.origin != nullptr) node.path = scope.origin->path;
  node.op = op_name(source.domain(), source.op_type());
  node.opset = opset_of(source, *scope.opsets);
  node.source = &source;
  node.scope = &scope;
  node.expanded_from = scope.expanded_from;
  for (const std::string& name : source.output()) {
    node.outputs.push_back(name.empty() ? nullptr : model_.new_value(name));
  }
  const auto publish_outputs = [&] {
    for (Value* output : node.outputs) {
      if (output != nullptr) scope.values.try_emplace(output->name, output);
    }
  };
  try {
    // Ops and attributes of these names are trusted, and may hold code.
    if (node.op.starts_with("onnxconv::")) refuse("only rewrites may use the domain onnxconv");
    for (const std::string& name : source.input()) {
      node.inputs.push_back(name.empty() ? nullptr : look_up(&scope, name));
    }
    for (const onnx::AttributeProto& attribute : source.attribute()) {
      // A hint to allocators in the first opset, and the names that ONNX leaves to tools.
      if (attribute.name() == "consumed_inputs" || attribute.name().starts_with("__")) continue;
      if (attribute.name().starts_with("onnxconv_")) {
        refuse("only rewrites may set the attribute {}", quote(attribute.name()));
      }
      node.attributes.push_back(import_attribute(attribute));
      Value* constant = node.attributes.back().constant;
      if (constant != nullptr && is_weight_in_a_node(source, *constant, keeps_weights_in_nodes_)) {
        constant->learned = true;
        constant->name = source.output(0);
      }
    }
  } catch (const ModelError& error) {
    publish_outputs();  // or each of their readers would be a problem too
    refuse("{}: {}", describe(node), error.what());
  }
  while (!node.inputs.empty() && node.inputs.back() == nullptr) {
    node.inputs.pop_back();
  }
  publish_outputs();
  model_.insert(std::move(node), place.graph, place.before);
}

// Old exporters leave an attribute's type unset, so the fields count as well.
Attribute Importer::import_attribute(const onnx::AttributeProto& source) {
  using Proto = onnx::AttributeProto;
  Attribute result{source.name()};
  const auto is = [&](Proto::AttributeType type, bool has_field) {
    return source.type() == type || (source.type() == Proto::UNDEFINED && has_field);
  };
  result.ints.assign(source.ints().begin(), source.ints().end());
  result.floats.assign(source.floats().begin(), source.floats().end());
  result.strings.assign(source.strings().begin(), source.strings().end());
  if (is(Proto::INT, source.has_i())) result.ints = {source.i()};
  if (is(Proto::FLOAT, source.has_f())) result.floats = {source.f()};
  if (is(Proto::STRING, source.has_s())) result.strings = {source.s()};
  if (source.has_t()) result.constant = tensors_.read(source.t());
  if (source.has_sparse_tensor()) result.constant = tensors_.read(source.sparse_tensor());
  if (source.has_tp()) result.type = read_type(source.tp());
  if (source.has_g()) result.source = &source.g();

  if (source.type() == Proto::INTS || !result.ints.empty()) result.kind = OC_INTS;
  if (source.type() == Proto::FLOATS || !result.floats.empty()) result.kind = OC_FLOATS;
  if (source.type() == Proto::STRINGS || !result.strings.empty()) result.kind = OC_STRINGS;
  if (result.constant != nullptr) result.kind = OC_CONSTANT;
  if (source.has_tp()) result.kind = OC_TYPE;
  if (source.has_g()) result.kind = OC_GRAPH;
  for (const auto& input : source.g().input()) {
    result.declared_inputs.push_back(read_type(input.type()));
  }
  if (result.kind == OC_ABSENT) {
    refuse("the attribute {} is empty, or a list of tensors or graphs", quote(source.name()));
  }
  return result;
}

void Importer::visit_ops(const Node& node,
                         const std::function<void(const std::string&, int64_t)>& visit) const {
  std::set<const onnx::FunctionProto*> seen;
  NodeList pending{node.source};
  while (!pending.empty()) {
    const onnx::NodeProto& source = *pending.back();
    pending.pop_back();
    const onnx::FunctionProto* function = local_function(source);
    if (function != nullptr && seen.insert(function).second) {
      std::ranges::copy(addresses(function->node()), std::back_inserter(pending));
    }
    for (const auto& attribute : source.attribute()) {
      std::ranges::copy(addresses(attribute.g().node()), std::back_inserter(pending));
    }
    if (function == nullptr) {
      visit(op_name(source.domain(), source.op_type()), opset_of(source, *node.scope->opsets));
    }
  }
}

}  // namespace onnxconv::core
