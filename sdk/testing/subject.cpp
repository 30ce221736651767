#include "sdk/testing/subject.hpp"

#include <onnx/defs/parser.h>
#include <onnx/onnx_pb.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/files.hpp"
#include "sdk/driver/data/proto_files.hpp"
#include "sdk/testing/value_text.hpp"

namespace onnxconv::testing {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

void import_domains(const Nodes& nodes, onnx::ModelProto& model) {
  constexpr int newest_ml_opset = 5;
  for (const onnx::NodeProto& node : nodes) {
    if (std::ranges::count(model.opset_import(), node.domain(),
                           &onnx::OperatorSetIdProto::domain) == 0) {
      onnx::OperatorSetIdProto& opset = *model.add_opset_import();
      opset.set_domain(node.domain());
      opset.set_version(node.domain() == "ai.onnx.ml" ? newest_ml_opset : 1);
    }
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      import_domains(attribute.g().node(), model);
    }
  }
}

void import_domains(onnx::ModelProto& model) {
  import_domains(model.graph().node(), model);
  for (const onnx::FunctionProto& function : model.functions()) {
    import_domains(function.node(), model);
  }
  for (onnx::FunctionProto& function : *model.mutable_functions()) {
    if (function.opset_import().empty()) *function.mutable_opset_import() = model.opset_import();
  }
}

void add_weight(const std::string& text, onnx::GraphProto& graph) {
  // Far from the seeds of the inputs.
  const auto seed = 1'000'000 + static_cast<uint64_t>(graph.initializer_size());
  const size_t equals = text.find('=');
  if (equals == std::string::npos) core::refuse("expected NAME = VALUE, not `{}`", text);
  const driver::Datum value = parse_value(text.substr(equals + 1), seed);
  if (!value.present || value.container != OC_TENSOR) core::refuse("`{}` is no tensor", text);
  onnx::TensorProto& weight = *graph.add_initializer();
  driver::to_proto(value.arrays[0], weight);
  weight.set_name(text.substr(0, text.find_first_of(" =")));
  const auto input = std::ranges::find(graph.input(), weight.name(), &onnx::ValueInfoProto::name);
  if (input != graph.input().end()) graph.mutable_input()->erase(input);
}

}  // namespace

Optionals write_model(const Subject& subject, const std::filesystem::path& file) {
  onnx::ModelProto model;
  const onnx::Common::Status status = onnx::OnnxParser::Parse(model, subject.text.c_str());
  if (!status.IsOK()) core::refuse("the model is not valid ONNX text: {}", status.ErrorMessage());
  if (subject.lacks_imports) import_domains(model);
  for (const std::string& weight : subject.weights) {
    add_weight(weight, *model.mutable_graph());
  }
  core::write_file(file, model.SerializeAsString());

  Optionals optionals;
  const onnx::GraphProto& graph = model.graph();
  for (const onnx::ValueInfoProto& input : graph.input()) {
    if (std::ranges::count(graph.initializer(), input.name(), &onnx::TensorProto::name) > 0)
      continue;
    optionals.inputs.push_back(input.type().has_optional_type());
  }
  for (const onnx::ValueInfoProto& output : graph.output()) {
    optionals.outputs.push_back(output.type().has_optional_type());
  }
  return optionals;
}

}  // namespace onnxconv::testing
