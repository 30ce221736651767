#include "core/import/node_weights.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>

#include "core/identifiers.hpp"

namespace onnxconv::core {
namespace {

struct Matrices {
  bool in_nodes = false;
  bool in_initializers = false;
};

bool is_matrix(const onnx::TensorProto& tensor) {
  const bool is_large =
      std::ranges::count_if(tensor.dims(), [](int64_t dim) { return dim > 1; }) > 1;
  const int32_t type = tensor.data_type();
  return is_large &&
         (type == element::float32 || type == element::float16 || type == element::float64);
}

// Whether a node reads nothing, and has nothing to give but its one attribute.
bool only_holds(const onnx::NodeProto& node) {
  return node.input_size() == 0 && node.attribute_size() == 1 && node.output_size() == 1;
}

void find_matrices(const onnx::GraphProto& graph, Matrices& found) {
  found.in_initializers =
      found.in_initializers || std::ranges::any_of(graph.initializer(), is_matrix);
  for (const onnx::NodeProto& node : graph.node()) {
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      found.in_nodes = found.in_nodes || (only_holds(node) && is_matrix(attribute.t()));
      if (attribute.has_g()) find_matrices(attribute.g(), found);
    }
  }
}

// `fc.bias`, or Paddle's `conv2d_0.w_0`.
bool is_named_like_a_weight(const std::string& name) {
  const size_t dot = name.rfind('.');
  const std::string last = dot == std::string::npos ? "" : name.substr(dot + 1);
  const bool is_numbered =
      last.size() > 2 && is_digit(last[2]) && (last.starts_with("w_") || last.starts_with("b_"));
  return is_numbered || last == "weight" || last == "bias";
}

// What exporters call the numbers that were written in a model's code.
bool is_named_like_a_literal(const std::string& name) {
  const std::string plain = snake_case(name);
  const auto holds = [&](const char* word) { return plain.find(word) != std::string::npos; };
  return std::ranges::any_of(std::array{"const", "helper", "onnx", "tmp", "full_", "val_"},
                             holds) ||
         plain.find_first_not_of("0123456789_") == std::string::npos;
}

}  // namespace

bool keeps_weights_in_nodes(const onnx::GraphProto& graph) {
  Matrices found;
  find_matrices(graph, found);
  return found.in_nodes && !found.in_initializers;
}

bool is_weight_in_a_node(const onnx::NodeProto& node, const Value& constant, bool is_usual) {
  if (!only_holds(node) || !element_type(constant.type.element).is_float) return false;
  const std::string& name = node.output(0);
  return is_named_like_a_weight(name) || (is_usual && !is_named_like_a_literal(name));
}

}  // namespace onnxconv::core
