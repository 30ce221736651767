// The model as the trials start from it: without functions, and with a name for each node.
#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <map>
#include <memory>

#include <string>

#include "core/convert.hpp"
#include "sdk/driver/quantize/quantize.hpp"
#include "sdk/driver/quantize/tensor_store.hpp"

namespace onnxconv::driver::quantize {

/// The least opsets with scales by channel, and with codes of 4 bits.
inline constexpr int64_t opset_of_bytes = 13;
inline constexpr int64_t opset_of_nibbles = 21;

/// Orders the nodes of each graph, and removes those nodes and initializers that nothing reads.
void tidy(onnx::ModelProto& model, const std::vector<std::string>& kept_defaults);

class FloatModel {
 public:
  FloatModel(const Settings& settings, const core::Registry& registry, TensorStore& store);

  const onnx::ModelProto& proto() const { return *proto_; }
  /// The same model with at least this opset. Nodes and values keep their names.
  onnx::ModelProto in_opset(int64_t opset) const;

  bool can_have_opset(int64_t opset) const;

  /// What inference made of a node, or null if that folded or replaced it.
  const core::Node* inferred(const onnx::NodeProto& node) const;
  /// All that inference left, in bodies too.
  const std::vector<const core::Node*>& nodes() const { return nodes_; }

 private:
  void infer(const Settings& settings, const core::Registry& registry);
  void index(const core::Graph& graph);

  std::shared_ptr<onnx::ModelProto> proto_;
  std::unique_ptr<core::Conversion> conversion_;
  std::vector<const core::Node*> nodes_;
  std::map<std::string, const core::Node*> by_name_;
};

}  // namespace onnxconv::driver::quantize
