#include "sdk/driver/quantize/names.hpp"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include "sdk/driver/data/proto_walk.hpp"

namespace onnxconv::driver::quantize {

std::string NameMaker::make(const std::string& wanted) {
  std::string name = wanted;
  while (name.empty() || !taken_.insert(name).second) {
    name = fmt::format("{}_{}", wanted, ++tries_[wanted]);
  }
  return name;
}

std::vector<std::string> defined_in(const onnx::GraphProto& graph) {
  std::vector<std::string> names;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    names.push_back(input.name());
  }
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    names.push_back(tensor.name());
  }
  for (const onnx::NodeProto& node : graph.node()) {
    names.insert(names.end(), node.output().begin(), node.output().end());
  }
  std::erase(names, "");
  return names;
}

NameMaker value_names(onnx::GraphProto& main) {
  NameMaker names;
  for_each_graph(main, [&](const onnx::GraphProto& graph) {
    for (const std::string& name : defined_in(graph)) {
      names.take(name);
    }
  });
  return names;
}

NameMaker node_names(onnx::GraphProto& main) {
  NameMaker names;
  for_each_graph(main, [&](const onnx::GraphProto& graph) {
    for (const onnx::NodeProto& node : graph.node()) {
      names.take(node.name());
    }
  });
  return names;
}

}  // namespace onnxconv::driver::quantize
