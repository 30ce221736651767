#include "sdk/driver/quantize/detaching.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <map>

#include "sdk/driver/data/proto_walk.hpp"
#include "sdk/driver/quantize/names.hpp"

namespace onnxconv::driver::quantize {
namespace {

using Test = std::function<bool(const onnx::NodeProto&)>;

bool holds_any(const onnx::GraphProto& graph, const Test& test) {
  return std::ranges::any_of(graph.node(), [&](const onnx::NodeProto& node) {
    return test(node) || std::ranges::any_of(node.attribute(), [&](const auto& attribute) {
             return holds_any(attribute.g(), test);
           });
  });
}

void add_node(onnx::GraphProto& graph, const char* op, const std::string& input,
              const std::string& output) {
  onnx::NodeProto& node = *graph.add_node();
  node.set_op_type(op);
  node.add_input(input);
  node.add_output(output);
}

// Null unless inference removed the node and left a part of just one branch.
const onnx::GraphProto* taken_branch(const onnx::NodeProto& node, const Test& is_left) {
  if (node.op_type() != "If" || node.attribute_size() != 2 || is_left(node)) return nullptr;
  const bool first = holds_any(node.attribute(0).g(), is_left);
  const bool second = holds_any(node.attribute(1).g(), is_left);
  return first != second ? &node.attribute(first ? 0 : 1).g() : nullptr;
}

}  // namespace

void detach_shapes(onnx::GraphProto& main) {
  std::map<std::string, const onnx::TensorProto*> weights;
  for (const onnx::TensorProto& tensor : main.initializer()) {
    if (tensor.data_type() == tensor.FLOAT && tensor.dims_size() > 1)
      weights[tensor.name()] = &tensor;
  }
  for (const onnx::ValueInfoProto& input : main.input()) {
    weights.erase(input.name());
  }
  NameMaker names = value_names(main);
  for (int i = main.node_size(); i-- > 0;) {
    onnx::NodeProto& node = *main.mutable_node(i);
    const int operand = node.op_type() == "CastLike" ? 1 : 0;
    const bool asks = operand == 1 || node.op_type() == "Shape" || node.op_type() == "Size";
    if (!asks || !node.domain().empty() || !weights.contains(node.input(operand))) continue;
    const onnx::TensorProto& weight = *weights[node.input(operand)];
    onnx::TensorProto& shape = *main.add_initializer();
    shape.set_name(names.make(weight.name() + "_shape"));
    shape.set_data_type(shape.INT64);
    shape.add_dims(weight.dims_size());
    *shape.mutable_int64_data() = weight.dims();
    node.set_input(operand, names.make(weight.name() + "_zeros"));
    add_node(main, "ConstantOfShape", shape.name(), node.input(operand));
  }
}

bool inline_settled_branches(onnx::GraphProto& main, const Test& is_left) {
  std::map<std::string, int> definitions;
  for_each_graph(main, [&](const onnx::GraphProto& graph) {
    std::ranges::for_each(defined_in(graph), [&](const std::string& name) { ++definitions[name]; });
  });
  // A name that moves outwards must not hide another.
  const auto is_unique = [&](const std::string& name) { return definitions[name] == 1; };
  bool changed = false;
  for_each_graph(main, [&](onnx::GraphProto& graph) {
    google::protobuf::RepeatedPtrField<onnx::NodeProto> old;
    old.Swap(graph.mutable_node());
    for (onnx::NodeProto& node : old) {
      const onnx::GraphProto* branch = taken_branch(node, is_left);
      if (branch == nullptr || !std::ranges::all_of(defined_in(*branch), is_unique)) {
        *graph.add_node() = std::move(node);
        continue;
      }
      graph.mutable_node()->MergeFrom(branch->node());
      graph.mutable_initializer()->MergeFrom(branch->initializer());
      graph.mutable_sparse_initializer()->MergeFrom(branch->sparse_initializer());
      for (int i = 0; i < node.output_size(); ++i) {
        if (!node.output(i).empty())
          add_node(graph, "Identity", branch->output(i).name(), node.output(i));
      }
      changed = true;
    }
  });
  return changed;
}

}  // namespace onnxconv::driver::quantize
