// The nodes that compute a layer in each form.
#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <string>
#include <vector>

#include "sdk/driver/quantize/forms.hpp"
#include "sdk/driver/quantize/names.hpp"

namespace onnxconv::driver::quantize {

/// What the nodes of one model share.
struct Additions {
  onnx::GraphProto& main;
  NameMaker values = value_names(main);
  NameMaker nodes = node_names(main);
  std::map<const onnx::TensorProto*, std::string> initializers = {};
};

/// Appends nodes to a graph, which it names after one use of a layer.
class NodeWriter {
 public:
  NodeWriter(Additions& additions, onnx::GraphProto& graph, const Use& use)
      : additions_(additions), graph_(graph), use_(use) {}

  /// Gives the name of its first output.
  std::string add(const char* op, const std::vector<std::string>& inputs,
                  const std::vector<onnx::AttributeProto>& attributes = {});
  onnx::NodeProto& last() const { return *graph_.mutable_node()->rbegin(); }
  /// An initializer of the main graph. The tensor must stay where it is.
  std::string constant(const onnx::TensorProto& tensor, const char* role);

  /// What the use's `layer` reads in a form that rounds x.
  std::vector<std::string> rounded_input(const std::string& x, Form form,
                                         const InputScaling& scaling);
  /// The use's result for these inputs or, for Kind::operand, only its weights as floats.
  std::string layer(const Layer& layer, Form form, const Stored& stored,
                    const std::vector<std::string>& inputs);

 private:
  std::string weights(Form form, const Stored& stored);
  /// Empty if there is none.
  std::string addend(const Layer& layer, const Stored& stored);
  std::string rows(const Layer& layer, Form form, const Stored& stored, const std::string& indices);
  std::string add_own(const char* op, const std::vector<std::string>& inputs);

  Additions& additions_;
  onnx::GraphProto& graph_;
  const Use& use_;
};

}  // namespace onnxconv::driver::quantize
