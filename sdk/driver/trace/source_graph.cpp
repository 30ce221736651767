#include "sdk/driver/trace/source_graph.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "core/convert.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/import/local_functions.hpp"
#include "core/import/model_file.hpp"
#include "core/import/node_order.hpp"

#include "core/import/types.hpp"
#include "core/ir/printer.hpp"
#include "sdk/driver/data/proto_files.hpp"
#include "sdk/driver/data/proto_walk.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

std::string describe(const onnx::NodeProto& source, const onnx::ModelProto& model) {
  const std::string domain = core::plain_domain(source.domain());
  core::Value output;
  output.name = source.output(0);
  core::Node node;
  node.name = source.name();
  node.op = core::op_name(domain, source.op_type());
  node.opset = 1;
  node.outputs = {&output};
  for (const auto& opset : model.opset_import()) {
    if (core::plain_domain(opset.domain()) == domain) node.opset = opset.version();
  }
  return core::describe(node);
}

void add_initializer(onnx::GraphProto& graph, const std::string& name, const Array& array) {
  onnx::TensorProto& tensor = *graph.add_initializer();
  to_proto(array, tensor);
  tensor.set_name(name);
}

}  // namespace

SourceGraph::SourceGraph(fs::path file, const Names& inputs, const Names& outputs,
                         const core::Options& options, const core::Registry& registry)
    : file_(std::move(file)),
      model_(core::read_model_file(file_)),
      inputs_(inputs.begin(), inputs.end()),
      variables_(inputs_) {
  if (!options.values.empty()) fix_inputs(options, registry);
  const auto& all = model_->graph().node();
  const auto is_input = [&](const std::string& name) { return inputs_.contains(name); };
  for (const onnx::NodeProto* proto :
       core::needed_nodes({all.pointer_begin(), all.pointer_end()}, outputs, is_input)) {
    SourceNode node{proto,
                    proto->name().empty() ? proto->output(0) : proto->name(),
                    describe(*proto, *model_),
                    {},
                    {}};
    for (const std::string* name : core::names_read_by(*proto)) {
      if (!name->empty()) node.inputs.push_back(*name);
    }
    const bool varies = std::ranges::any_of(
        node.inputs, [&](const std::string& name) { return !is_constant(name); });
    for (const std::string& name : proto->output()) {
      if (name.empty() || is_input(name)) continue;
      node.outputs.push_back(name);
      producers_[name] = nodes_.size();
      if (varies) variables_.insert(name);
    }
    nodes_.push_back(std::move(node));
  }
}

// Makes an initializer of each input that --value fixes.
void SourceGraph::fix_inputs(const core::Options& options, const core::Registry& registry) {
  core::Options only_these = options.quiet();
  only_these.to.clear();
  for (const auto& [name, elements] : options.values) {
    only_these.to.push_back(name);
  }
  const core::Conversion conversion(file_, only_these, registry);
  onnx::GraphProto& graph = *model_->mutable_graph();
  google::protobuf::erase_if(*graph.mutable_initializer(), [&](const onnx::TensorProto& tensor) {
    return options.values.contains(tensor.name());
  });
  for (size_t i = 0; const core::Value* constant : conversion.model().main.outputs()) {
    add_initializer(graph, only_these.to[i++], to_array(*constant));
  }
}

Part SourceGraph::part(const Names& outputs, const NameSet& given) const {
  std::set<size_t> needed;
  NameSet read(outputs.begin(), outputs.end());
  for (Names pending = outputs; !pending.empty();) {
    const auto producer = producers_.find(pending.back());
    pending.pop_back();
    if (producer == producers_.end() || !needed.insert(producer->second).second) continue;
    for (const std::string& name : nodes_[producer->second].inputs) {
      if (read.insert(name).second && !given.contains(name)) pending.push_back(name);
    }
  }
  Part result{{}, {}, outputs};
  for (const size_t index : needed) {
    result.nodes.push_back(&nodes_[index]);
  }
  for (const std::string& name : read) {
    const auto producer = producers_.find(name);
    if (producer == producers_.end() ? inputs_.contains(name)
                                     : !needed.contains(producer->second)) {
      result.inputs.push_back(name);
    }
  }
  return result;
}

void SourceGraph::write(const Part& part, const Surroundings& surroundings,
                        const fs::path& file) const {
  // Before version 4, each initializer had to be an input too.
  constexpr int64_t oldest_ir = 4;
  onnx::ModelProto model;
  model.set_ir_version(std::max(model_->ir_version(), oldest_ir));
  *model.mutable_opset_import() = model_->opset_import();
  *model.mutable_functions() = model_->functions();
  onnx::GraphProto& graph = *model.mutable_graph();
  graph.set_name("part");
  NameSet read(part.outputs.begin(), part.outputs.end());
  for (const SourceNode* node : part.nodes) {
    *graph.add_node() = *node->proto;
    read.insert(node->inputs.begin(), node->inputs.end());
  }
  for (const std::string& name : part.inputs) {
    read.erase(name);
    if (surroundings.constants.contains(name)) {
      add_initializer(graph, name, surroundings.constants.at(name).arrays[0]);
    } else {
      onnx::ValueInfoProto& input = *graph.add_input();
      input.set_name(name);
      core::write_type(surroundings.types.at(name), *input.mutable_type());
    }
  }
  for (const std::string& name : part.outputs) {
    onnx::ValueInfoProto& output = *graph.add_output();
    output.set_name(name);
    if (surroundings.types.contains(name))
      core::write_type(surroundings.types.at(name), *output.mutable_type());
  }
  for (const onnx::TensorProto& tensor : model_->graph().initializer()) {
    if (read.contains(tensor.name())) *graph.add_initializer() = tensor;
  }
  for (const onnx::SparseTensorProto& tensor : model_->graph().sparse_initializer()) {
    if (read.contains(tensor.values().name())) *graph.add_sparse_initializer() = tensor;
  }
  if (surroundings.edit) surroundings.edit(model);
  if (surroundings.self_contained) inline_external_data(model, file_);
  if (model.ByteSizeLong() > INT_MAX) core::refuse("the nodes' weights exceed protobuf's 2 GiB");
  core::write_file(file, model.SerializeAsString());
}

}  // namespace onnxconv::driver
