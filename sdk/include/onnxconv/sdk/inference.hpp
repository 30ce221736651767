// What infer_types works with.
#pragma once

#include <string_view>
#include <vector>

#include "onnxconv/sdk/node.hpp"

namespace onnxconv::sdk {

/// The node whose output types are wanted. For an op of the ONNX standard, the host has already
/// checked the number of inputs and their element types.
class Inference : public Node {
 public:
  using Node::Node;

  /// Sets an output's type, unless that output was left out. Each unknown dim becomes a new symbol.
  void set_output(size_t index, const Type& type);
  void set_output(size_t index, Element element, const MaybeDims& shape);

  /// The rank that an input of the graph in an attribute declares, if it does.
  std::optional<int> declared_rank(std::string_view attribute, size_t input) const;
  /// Infers the graph in an attribute for these input types. Call it again with wider types until
  /// they hold for every iteration: the last call counts.
  Body infer_body(std::string_view attribute, const std::vector<Type>& inputs);
  /// Replaces the node by the graph in an attribute, in place of setting output types.
  void inline_body(std::string_view attribute, const Values& inputs);
};

}  // namespace onnxconv::sdk
