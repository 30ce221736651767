#include "sdk/driver/quantize/float_model.hpp"

#include <onnx/defs/attr_proto_util.h>
#include <onnx/inliner/inliner.h>
#include <onnx/version_converter/convert.h>

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/import/local_functions.hpp"
#include "core/import/node_order.hpp"
#include "core/import/tensors.hpp"
#include "sdk/driver/data/proto_files.hpp"
#include "sdk/driver/data/proto_walk.hpp"
#include "sdk/driver/quantize/detaching.hpp"
#include "sdk/driver/quantize/names.hpp"

namespace onnxconv::driver::quantize {
namespace {

using google::protobuf::erase_if;

void tidy_graph(onnx::GraphProto& graph, const std::vector<std::string>& kept_defaults) {
  std::vector<std::string> outputs;
  for (const onnx::ValueInfoProto& output : graph.output()) {
    outputs.push_back(output.name());
  }
  std::set<std::string> made;
  for (const onnx::NodeProto& node : graph.node()) {
    made.insert(node.output().begin(), node.output().end());
  }
  std::set<std::string> read(outputs.begin(), outputs.end());
  read.insert(kept_defaults.begin(), kept_defaults.end());
  google::protobuf::RepeatedPtrField<onnx::NodeProto> nodes;
  for (const onnx::NodeProto* node :
       core::needed_nodes({graph.node().pointer_begin(), graph.node().pointer_end()}, outputs,
                          [&](const std::string& name) { return !made.contains(name); })) {
    *nodes.Add() = *node;
    for (const std::string* name : core::names_read_by(*node)) {
      read.insert(*name);
    }
  }
  graph.mutable_node()->Swap(&nodes);
  std::set<std::string> dropped;
  erase_if(*graph.mutable_initializer(), [&](const onnx::TensorProto& tensor) {
    return !read.contains(tensor.name()) && dropped.insert(tensor.name()).second;
  });
  erase_if(*graph.mutable_input(),
           [&](const auto& input) { return dropped.contains(input.name()); });
  graph.clear_value_info();
}

void name_nodes(onnx::GraphProto& main) {
  NameMaker names;
  for_each_graph(main, [&](onnx::GraphProto& graph) {
    for (onnx::NodeProto& node : *graph.mutable_node()) {
      node.set_name(names.make(node.name().empty() ? node.output(0) : node.name()));
      if (core::plain_domain(node.domain()).empty()) node.clear_domain();
    }
  });
}

// Before version 4, each initializer had to be an input too. Later that makes it a default.
void drop_listed_weights(onnx::GraphProto& graph, const std::vector<std::string>& kept) {
  std::set<std::string> weights;
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    if (std::ranges::count(kept, tensor.name()) == 0) weights.insert(tensor.name());
  }
  erase_if(*graph.mutable_input(),
           [&](const auto& input) { return weights.contains(input.name()); });
}

void store_tensors(onnx::ModelProto& model, const std::filesystem::path& file, TensorStore& store) {
  core::Model constants;
  core::TensorReader reader(constants, file);
  for_each_tensor(model, [&](onnx::TensorProto& tensor) {
    if (tensor.data_location() == onnx::TensorProto::EXTERNAL || tensor.float_data_size() > 0) {
      onnx::TensorProto raw;
      to_proto(to_array(*reader.read(tensor)), raw);
      if (tensor.has_name()) raw.set_name(tensor.name());
      tensor.Swap(&raw);
    }
    store.take(tensor);
  });
}

template <class Model>
auto default_opset(Model& opsets) {
  return std::ranges::find_if(
      opsets, [](const auto& opset) { return core::plain_domain(opset.domain()).empty(); });
}

void set_attribute(onnx::NodeProto& node, const onnx::AttributeProto& attribute) {
  erase_if(*node.mutable_attribute(),
           [&](const auto& old) { return old.name() == attribute.name(); });
  *node.add_attribute() = attribute;
}

// ONNX's converter flattens for a softmax whose axis it cannot tell to be the last.
void spell_last_axis(onnx::NodeProto& node, const core::Node* inferred) {
  if (inferred == nullptr || !node.op_type().ends_with("max") || !node.domain().empty()) return;
  const auto& shape = inferred->inputs[0]->type.shape;
  const int64_t axis = node.attribute_size() > 0 ? node.attribute(0).i() : 1;
  if (shape && axis + 1 == std::ssize(*shape)) {
    set_attribute(node, onnx::MakeAttribute("axis", int64_t{-1}));
  }
}

// ONNX's converter leaves a Resize with today's defaults, which the old ops did not have.
void restore_old_resize(onnx::NodeProto& node, const core::Node* inferred) {
  if (node.op_type() != "Resize" || !node.domain().empty()) return;
  set_attribute(node,
                onnx::MakeAttribute("coordinate_transformation_mode", std::string("asymmetric")));
  // It rounded up where it shrank.
  const bool is_known =
      inferred != nullptr && inferred->op == "Resize" && inferred->inputs[1]->constant;
  const auto* scales =
      static_cast<const float*>(is_known ? inferred->inputs[1]->constant.get() : nullptr);
  const bool shrinks = is_known && std::all_of(scales, scales + inferred->inputs[1]->type.count(),
                                               [](float scale) { return scale <= 1; });
  set_attribute(node, onnx::MakeAttribute("nearest_mode", std::string(shrinks ? "ceil" : "floor")));
}

void for_each_node(onnx::ModelProto& model, const std::function<void(onnx::NodeProto&)>& visit) {
  for_each_graph(*model.mutable_graph(), [&](onnx::GraphProto& graph) {
    std::ranges::for_each(*graph.mutable_node(), visit);
  });
}

}  // namespace

void tidy(onnx::ModelProto& model, const std::vector<std::string>& kept_defaults) {
  for_each_graph(*model.mutable_graph(),
                 [&](onnx::GraphProto& graph) { tidy_graph(graph, kept_defaults); });
}

FloatModel::FloatModel(const Settings& settings, const core::Registry& registry, TensorStore& store)
    : proto_(core::read_model_file(settings.model)) {
  constexpr int64_t ir_of_opset_13 = 7;
  store_tensors(*proto_, settings.model, store);
  if (proto_->functions_size() > 0) onnx::inliner::InlineLocalFunctions(*proto_, true);
  if (proto_->ir_version() < 4)
    drop_listed_weights(*proto_->mutable_graph(), settings.options.as_inputs);
  proto_->set_ir_version(std::max(proto_->ir_version(), ir_of_opset_13));
  // ConstantOfShape came with opset 9.
  const auto opset = default_opset(proto_->opset_import());
  if (opset != proto_->opset_import().end() && opset->version() >= 9)
    detach_shapes(*proto_->mutable_graph());
  infer(settings, registry);
  const auto is_left = [&](const onnx::NodeProto& node) { return inferred(node) != nullptr; };
  if (inline_settled_branches(*proto_->mutable_graph(), is_left)) infer(settings, registry);
}

void FloatModel::infer(const Settings& settings, const core::Registry& registry) {
  nodes_.clear();
  by_name_.clear();
  tidy(*proto_, settings.options.as_inputs);
  name_nodes(*proto_->mutable_graph());
  const std::filesystem::path file = settings.scratch / "float.onnx";
  core::write_file(file, proto_->SerializeAsString());
  conversion_ = std::make_unique<core::Conversion>(file, settings.options.quiet(), registry);
  index(conversion_->model().main);
}

void FloatModel::index(const core::Graph& graph) {
  for (const core::Node* node : graph.nodes) {
    nodes_.push_back(node);
    if (node->source != nullptr && node->expanded_from == nullptr) {
      by_name_[node->source->name()] = node;
    }
    for (const core::Graph* body : node->bodies()) {
      index(*body);
    }
  }
}

const core::Node* FloatModel::inferred(const onnx::NodeProto& node) const {
  const auto found = by_name_.find(node.name());
  return found != by_name_.end() ? found->second : nullptr;
}

bool FloatModel::can_have_opset(int64_t opset) const {
  // Its lists went by group before opset 21, and ONNX's converter leaves them so.
  const auto changes = [&](const core::Node* node) {
    return node->op == "GroupNormalization" && node->opset < 21 && opset >= 21;
  };
  if (std::ranges::any_of(nodes_, changes)) return false;
  try {
    in_opset(opset);
    return true;
  } catch (const core::ModelError&) {
    return false;
  }
}

onnx::ModelProto FloatModel::in_opset(int64_t opset) const {
  constexpr int64_t ir_of_opset_21 = 10;
  onnx::ModelProto model = *proto_;
  if (opset >= opset_of_nibbles) model.set_ir_version(std::max(model.ir_version(), ir_of_opset_21));
  auto& opsets = *model.mutable_opset_import();
  if (default_opset(opsets) == opsets.end()) opsets.Add()->set_version(opset);
  const int64_t own = default_opset(opsets)->version();
  if (own >= opset) return model;
  default_opset(opsets)->clear_domain();
  if (own < 13) for_each_node(model, [&](auto& node) { spell_last_axis(node, inferred(node)); });
  try {
    onnx::ModelProto raised =
        onnx::version_conversion::ConvertVersion(model, static_cast<int>(opset));
    model.mutable_graph()->mutable_node()->Swap(raised.mutable_graph()->mutable_node());
    model.mutable_graph()->mutable_initializer()->Swap(
        raised.mutable_graph()->mutable_initializer());
  } catch (const std::exception& error) {
    core::refuse("ONNX cannot raise the model's opset from {} to {}, so export it with that: {}",
                 own, opset, error.what());
  }
  default_opset(opsets)->set_version(opset);
  if (own < 11) for_each_node(model, [&](auto& node) { restore_old_resize(node, inferred(node)); });
  return model;
}

}  // namespace onnxconv::driver::quantize
