#include "core/ir/printer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/ir/dim_printer.hpp"
#include "core/ir/formulas.hpp"

namespace onnxconv::core {
namespace {

std::string print_value(const Model& model, const Value* value) {
  if (value == nullptr) return "_";
  if (value->symbolic) return print_dims(model.dims, *value->symbolic);
  std::string name = fmt::format("%{}", value->id);
  if (!value->constant) return name;
  const Type& type = value->type;
  if (type.element == element::string || type.fixed_size() > 8) {
    return fmt::format("{} {}", print_type(model.dims, type), quote(value->name));
  }
  std::vector<double> numbers;
  for (size_t at = 0; at < value->bytes().size(); at += element_type(type.element).bytes()) {
    numbers.push_back(static_cast<double>(element_value(type.element, &value->bytes()[at])));
  }
  return fmt::format("{} {{{}}}", print_type(model.dims, type), fmt::join(numbers, ", "));
}

std::string print_values(const Model& model, const std::vector<Value*>& values, bool with_types) {
  std::vector<std::string> texts;
  for (const Value* value : values) {
    texts.push_back(print_value(model, value));
    if (with_types && value != nullptr && value->type.element != 0) {
      texts.back() += ": " + print_type(model.dims, value->type);
    }
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::string print_strings(const Model& model, std::vector<std::string> strings) {
  for (std::string& text : strings) {
    const Term* formula = model.terms.find(text);
    if (formula != nullptr) text = print_flat(*formula).value_or("...");
  }
  return fmt::format("{}", strings);
}

std::string print_attributes(const Model& model, const Node& node) {
  constexpr size_t longest = 12;
  std::vector<std::string> texts;
  for (const Attribute& a : node.attributes) {
    std::string text = "...";
    if (a.kind == OC_INTS && a.ints.size() <= longest) text = fmt::format("{}", a.ints);
    if (a.kind == OC_FLOATS && a.floats.size() <= longest) text = fmt::format("{}", a.floats);
    if (a.kind == OC_STRINGS && a.strings.size() <= longest) text = print_strings(model, a.strings);
    texts.push_back(fmt::format("{} = {}", a.name, text));
  }
  return texts.empty() ? "" : fmt::format("<{}>", fmt::join(texts, ", "));
}

void print_graph(const Model& model, const Graph& graph, const std::string& indent,
                 std::string& text) {
  text += fmt::format("{}({}) {{\n", indent, print_values(model, graph.inputs, true));
  for (const Node* node : graph.nodes) {
    const Value* first = node->outputs.empty() ? nullptr : node->outputs.front();
    text += fmt::format("{}  {} = {}{}({})  # {}{}\n", indent,
                        print_values(model, node->outputs, true), node->op,
                        print_attributes(model, *node), print_values(model, node->inputs, false),
                        quote(first != nullptr ? first->name : node->name),
                        node->at_load_time          ? ", at load time"
                        : node->lowering != nullptr ? ", on the device"
                                                    : "");
    for (const Graph* body : node->bodies()) {
      print_graph(model, *body, indent + "    ", text);
    }
  }
  text += fmt::format("{}}} -> {}\n", indent, print_values(model, graph.outputs(), false));
}

}  // namespace

std::string quote(std::string_view text) {
  constexpr size_t longest = 160;
  return fmt::format("{:?}{}", text.substr(0, longest), text.size() > longest ? "..." : "");
}

std::string print_type(const DimTable& dims, const Type& type) {
  std::string text(element_type(type.element).name);
  if (type.key != 0) {
    text = fmt::format("map({}, {})", element_type(type.key).name, text);
  } else {
    text += type.shape ? print_dims(dims, *type.shape) : "[...]";
  }
  if (type.container == OC_SEQUENCE || type.container == OC_MAP_SEQUENCE)
    text = "seq(" + text + ")";
  return type.optional ? "optional(" + text + ")" : text;
}

std::string describe(const Node& node) {
  if (node.expanded_from != nullptr) {
    return fmt::format("{}, at {} in its function body", describe(*node.expanded_from), node.op);
  }
  const bool by_output = node.name.empty() && !node.outputs.empty() && node.outputs[0] != nullptr;
  if (by_output && node.outputs[0]->name.empty() && node.origin != nullptr) {
    return fmt::format("the {} that was made for {}", node.op, describe(*node.origin));
  }
  return fmt::format("{} {} ({}, opset {})", by_output ? "the node that computes" : "node",
                     quote(by_output ? node.outputs[0]->name : node.name), node.op, node.opset);
}

std::string print_graph(const Model& model) {
  std::string text;
  print_graph(model, model.main, "", text);
  return text;
}

}  // namespace onnxconv::core
