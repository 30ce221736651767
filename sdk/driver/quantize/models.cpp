#include "sdk/driver/quantize/models.hpp"

#include <onnx/defs/attr_proto_util.h>
#include <onnx/defs/tensor_proto_util.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "core/error.hpp"
#include "core/ir/printer.hpp"
#include "sdk/driver/data/proto_walk.hpp"
#include "sdk/driver/quantize/nodes.hpp"

namespace onnxconv::driver::quantize {
namespace {

using onnx::MakeAttribute;

int64_t opset_for(const std::vector<Form>& forms) {
  return std::ranges::count(forms, Form::int4) > 0 ? opset_of_nibbles : opset_of_bytes;
}

// Replaces the uses of some layers by what a function writes.
class Editor {
 public:
  using Write = std::function<std::string(onnx::GraphProto&, size_t layer, const Use&)>;

  explicit Editor(onnx::ModelProto start) : model(std::move(start)) {}

  void choose(const Layer& layer, size_t index) {
    for (const Use& use : layer.uses) {
      pending_.emplace(use.last->name(), std::pair{index, &use});
    }
  }

  onnx::ModelProto finish(const Write& write, const Settings& settings) {
    for_each_graph(*model.mutable_graph(), [&](onnx::GraphProto& graph) {
      google::protobuf::RepeatedPtrField<onnx::NodeProto> old;
      old.Swap(graph.mutable_node());
      for (onnx::NodeProto& node : old) {
        edit(graph, node, write);
      }
    });
    if (!pending_.empty()) {
      core::refuse(
          "ONNX replaced the node {} when it raised the opset: export the model with a newer one",
          core::quote(pending_.begin()->first));
    }
    tidy(model, settings.options.as_inputs);
    return std::move(model);
  }

  onnx::ModelProto model;
  Additions additions{*model.mutable_graph()};

 private:
  void edit(onnx::GraphProto& graph, onnx::NodeProto& node, const Write& write) {
    while (const auto entry = pending_.extract(node.name())) {
      const auto [layer, use] = entry.mapped();
      const std::string result = write(graph, layer, *use);
      if (use->kind == Kind::operand) {
        node.set_input(use->operand, result);
        continue;
      }
      graph.mutable_node()->rbegin()->set_output(0, node.output(0));
      return;
    }
    *graph.add_node() = std::move(node);
  }

  std::multimap<std::string, std::pair<size_t, const Use*>> pending_;
};

class Switch {
 public:
  Switch(Editor& editor, const Network& network, const Forms& forms)
      : additions_(editor.additions), network_(network), forms_(forms) {
    onnx::ValueInfoProto& input = *editor.model.mutable_graph()->add_input();
    input.set_name(plan_);
    onnx::TypeProto::Tensor& type = *input.mutable_type()->mutable_tensor_type();
    type.set_elem_type(onnx::TensorProto::BOOL);
    type.mutable_shape()->add_dim();
  }

  // Convolutions run with the channels last. They cross the edges of a body in that order too, so
  // that all the transposes cancel.
  std::string write(onnx::GraphProto& graph, size_t layer, const Use& use,
                    std::span<const Form> forms) {
    NodeWriter nodes(additions_, graph, use);
    const size_t rank = use.kind == Kind::filters ? network_.layers[layer].shape.size() : 0;
    const std::string x = transposed(nodes, use.input(), rank, true);
    return transposed(nodes, choice(graph, layer, use, x, forms), rank, false);
  }

 private:
  static std::string transposed(NodeWriter& nodes, const std::string& x, size_t rank,
                                bool to_last) {
    if (rank == 0) return x;
    std::vector<int64_t> order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + 1, to_last ? order.begin() + 2 : order.end() - 1, order.end());
    return nodes.add("Transpose", {x}, {MakeAttribute("perm", order)});
  }

  std::string choice(onnx::GraphProto& graph, size_t index, const Use& use, const std::string& x,
                     std::span<const Form> forms) {
    NodeWriter nodes(additions_, graph, use);
    const Form form = forms.back();
    if (forms.size() > 1) {
      const auto branch = [&](const char* name, std::span<const Form> part) {
        onnx::GraphProto body;
        const std::string result = choice(body, index, use, x, part);
        body.add_output()->set_name(NodeWriter(additions_, body, use).add("Identity", {result}));
        return MakeAttribute(name, body);
      };
      const auto place =
          static_cast<int64_t>(index * form_names.size() + static_cast<size_t>(form));
      const std::string position =
          nodes.constant(places_.emplace_back(onnx::ToTensor(place)), "place");
      return nodes.add("If", {nodes.add("Gather", {plan_, position})},
                       {branch("then_branch", forms.last(1)),
                        branch("else_branch", forms.first(forms.size() - 1))});
    }
    const Layer& layer = network_.layers[index];
    const size_t rank = use.kind == Kind::filters ? layer.shape.size() : 0;
    std::vector inputs{transposed(nodes, x, rank, false)};
    if (rounds_input(form))
      inputs = nodes.rounded_input(inputs[0], form, forms_.inputs[*layer.source]);
    return transposed(nodes, nodes.layer(layer, form, forms_.of(index, form), inputs), rank, true);
  }

  Additions& additions_;
  const Network& network_;
  const Forms& forms_;
  std::string plan_ = additions_.values.make("plan");
  std::deque<onnx::TensorProto> places_;
};

}  // namespace

onnx::ModelProto watching_model(const FloatModel& model, const Network& network) {
  onnx::ModelProto result = model.proto();
  for (const Source& source : network.sources) {
    result.mutable_graph()->add_output()->set_name(source.name);
  }
  return result;
}

onnx::ModelProto planned_model(const FloatModel& model, const Network& network, const Forms& forms,
                               const Plan& plan, const Settings& settings) {
  Editor editor(model.in_opset(opset_for(plan)));
  for (size_t i = 0; i < plan.size(); ++i) {
    if (plan[i] != Form::float32) editor.choose(network.layers[i], i);
  }
  std::map<std::pair<size_t, Form>, std::vector<std::string>> rounded;
  const auto write = [&](onnx::GraphProto& graph, size_t index, const Use& use) {
    const Layer& layer = network.layers[index];
    const Form form = plan[index];
    NodeWriter nodes(editor.additions, graph, use);
    if (!rounds_input(form)) return nodes.layer(layer, form, forms.of(index, form), {use.input()});
    std::vector<std::string>& inputs = rounded[{*layer.source, form}];
    if (inputs.empty())
      inputs = nodes.rounded_input(use.input(), form, forms.inputs[*layer.source]);
    return nodes.layer(layer, form, forms.of(index, form), inputs);
  };
  return editor.finish(write, settings);
}

onnx::ModelProto switched_model(const FloatModel& model, const Network& network, const Forms& forms,
                                const std::vector<std::vector<Form>>& candidates,
                                const Settings& settings) {
  int64_t opset = 0;
  for (const std::vector<Form>& own : candidates) {
    opset = std::max(opset, opset_for(own));
  }
  Editor editor(model.in_opset(opset));
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (candidates[i].size() > 1) editor.choose(network.layers[i], i);
  }
  Switch choices(editor, network, forms);
  const auto write = [&](onnx::GraphProto& graph, size_t layer, const Use& use) {
    return choices.write(graph, layer, use, candidates[layer]);
  };
  return editor.finish(write, settings);
}

Datum plan_input(const Plan& plan) {
  std::string flags(plan.size() * form_names.size(), 0);
  for (size_t i = 0; i < plan.size(); ++i) {
    flags[i * form_names.size() + static_cast<size_t>(plan[i])] = 1;
  }
  return {.arrays = {{core::element::boolean, {std::ssize(flags)}, flags}}};
}

}  // namespace onnxconv::driver::quantize
