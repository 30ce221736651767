#include "sdk/driver/data/proto_walk.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "core/import/tensors.hpp"
#include "sdk/driver/data/proto_files.hpp"

namespace onnxconv::driver {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

void visit_tensors(Nodes& nodes, const std::function<void(onnx::TensorProto&)>& visit) {
  for (onnx::NodeProto& node : nodes) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_t()) visit(*attribute.mutable_t());
      if (!attribute.has_g()) continue;
      std::ranges::for_each(*attribute.mutable_g()->mutable_initializer(), visit);
      visit_tensors(*attribute.mutable_g()->mutable_node(), visit);
    }
  }
}

}  // namespace

void for_each_graph(onnx::GraphProto& graph, const std::function<void(onnx::GraphProto&)>& visit) {
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) for_each_graph(*attribute.mutable_g(), visit);
    }
  }
  visit(graph);
}

void for_each_tensor(onnx::ModelProto& model,
                     const std::function<void(onnx::TensorProto&)>& visit) {
  std::ranges::for_each(*model.mutable_graph()->mutable_initializer(), visit);
  visit_tensors(*model.mutable_graph()->mutable_node(), visit);
  for (onnx::FunctionProto& function : *model.mutable_functions()) {
    visit_tensors(*function.mutable_node(), visit);
  }
}

void inline_external_data(onnx::ModelProto& model, const std::filesystem::path& file) {
  core::Model constants;
  core::TensorReader reader(constants, file);
  for_each_tensor(model, [&](onnx::TensorProto& tensor) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return;
    to_proto(to_array(*reader.read(tensor)), tensor);
    tensor.clear_data_location();
    tensor.clear_external_data();
  });
}

}  // namespace onnxconv::driver
