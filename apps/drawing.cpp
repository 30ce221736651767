#include "apps/drawing.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "core/ir/dim_printer.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::apps {
namespace {

using core::Value;
using Lines = std::vector<std::string>;

// Graphviz gives a meaning to backslashes and to HTML's entities, even in a plain string.
std::string label(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) {
    if (!text.empty()) text += "\\n";
    for (const char c : line) {
      if (c == '"' || c == '\\') text += '\\';
      text += c == '&' ? "&amp;" : std::string(1, c);
    }
  }
  return "label=\"" + text + "\"";
}

class Drawing {
 public:
  explicit Drawing(const core::Model& model) : model_(model) {}

  std::string draw() {
    text_ = "digraph model {\n  node [shape=box];\n";
    draw_graph(model_.main, model_.output_names);
    return text_ + edges_ + "}\n";
  }

 private:
  int add_box(const Lines& lines, std::string_view style) {
    text_ += fmt::format("  n{} [{}{}];\n", boxes_, label(lines), style);
    return boxes_++;
  }

  // Known contents have no box, and appear in those that read them.
  int add_reader(Lines lines, const std::vector<Value*>& operands, std::string_view style) {
    for (const Value* operand : operands) {
      if (operand == nullptr) continue;
      if (sources_.contains(operand)) {
        edges_ += fmt::format("  n{} -> n{} [{}];\n", sources_[operand], boxes_,
                              label({print_public_type(model_.dims, operand->type)}));
      } else {
        lines.push_back(describe_known(*operand));
      }
    }
    return add_box(lines, style);
  }

  std::string describe_known(const Value& value) const {
    if (!value.symbolic)
      return print_public_type(model_.dims, value.type) + " " + core::quote(value.name);
    std::vector<core::Dim> contents = *value.symbolic;
    for (core::Dim& dim : contents) {
      dim = model_.dims.if_named(dim);
    }
    return core::print_dims(model_.dims, contents);
  }

  void draw_node(const core::Node& node) {
    std::vector<int> results;
    for (const core::Attribute& attribute : node.attributes) {
      if (attribute.body == nullptr) continue;
      text_ += fmt::format("  subgraph cluster_{} {{\n  {};\n", clusters_++,
                           label({core::quote(attribute.name)}));
      std::ranges::copy(draw_graph(*attribute.body, {}), std::back_inserter(results));
      text_ += "  }\n";
    }
    Lines lines{node.op};
    if (!node.name.empty()) lines.push_back(core::quote(node.name));
    const bool failed = std::ranges::any_of(node.outputs, [](const Value* output) {
      return output != nullptr && output->type.element == 0;
    });
    const int box = add_reader(lines, node.inputs, failed ? ", color=red" : "");
    for (const int result : results) {
      edges_ += fmt::format("  n{} -> n{} [style=dashed];\n", result, box);
    }
    for (const Value* output : node.outputs) {
      sources_[output] = box;
    }
  }

  // Gives the boxes of the outputs.
  std::vector<int> draw_graph(const core::Graph& graph, const Lines& output_names) {
    constexpr std::string_view port = ", shape=ellipse";
    for (const Value* input : graph.inputs) {
      sources_[input] = add_box({core::quote(input->name)}, port);
    }
    for (const core::Node* node : graph.nodes) {
      draw_node(*node);
    }
    std::vector<int> boxes;
    for (Value* output : graph.outputs()) {
      const std::string& name = output_names.empty() ? output->name : output_names[boxes.size()];
      boxes.push_back(add_reader({core::quote(name)}, {output}, port));
    }
    return boxes;
  }

  const core::Model& model_;
  std::string text_;
  /// They come last, since an edge inside a cluster would draw both its ends into it.
  std::string edges_;
  std::unordered_map<const Value*, int> sources_;
  int boxes_ = 0;
  int clusters_ = 0;
};

}  // namespace

std::string print_public_type(const core::DimTable& dims, core::Type type) {
  if (type.element == 0) return "?";
  for (size_t axis = 0; type.shape && axis < type.shape->size(); ++axis) {
    (*type.shape)[axis] = dims.if_named((*type.shape)[axis]);
  }
  return core::print_type(dims, type);
}

std::string draw_graph(const core::Model& model) { return Drawing(model).draw(); }

}  // namespace onnxconv::apps
