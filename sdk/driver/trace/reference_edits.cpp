#include "sdk/driver/trace/reference_edits.hpp"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <map>

#include "core/import/local_functions.hpp"
#include "sdk/driver/data/proto_files.hpp"

namespace onnxconv::driver {
namespace {

using Name = std::string;
using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

// The version of the standard ops that a model or a function imports, or 0.
template <class Importer>
int64_t opset_of(const Importer& importer) {
  for (const onnx::OperatorSetIdProto& opset : importer.opset_import()) {
    if (core::plain_domain(opset.domain()).empty()) return opset.version();
  }
  return 0;
}

const onnx::AttributeProto* find_attribute(const onnx::NodeProto& node, const char* name) {
  const auto found = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
  return found == node.attribute().end() ? nullptr : &*found;
}

std::string op_of(const onnx::NodeProto& node) {
  return core::op_name(node.domain(), node.op_type());
}

// Appends nodes, whose outputs it names after `stem`.
class Formula {
 public:
  Formula(Nodes& nodes, Name stem) : nodes_(nodes), stem_(std::move(stem)) {}

  Name operator()(const char* op, const Names& inputs) {
    onnx::NodeProto& node = *nodes_.Add();
    node.set_op_type(op);
    node.mutable_input()->Assign(inputs.begin(), inputs.end());
    node.add_output(fmt::format("{}/onnxconv.{}", stem_, nodes_.size()));
    return node.output(0);
  }

  Name constant(const Array& array) {
    Name name = (*this)("Constant", {});
    to_proto(array, *add_attribute("value", onnx::AttributeProto::TENSOR).mutable_t());
    return name;
  }

  Name number(double value, int32_t element) {
    Array scalar{.element = element};
    append_number(scalar, value);
    return constant(scalar);
  }

  Name cast(const Name& value, int32_t element) {
    Name name = (*this)("Cast", {value});
    add_attribute("to", onnx::AttributeProto::INT).set_i(element);
    return name;
  }

  Name leaky_relu(const Name& value, float alpha) {
    Name name = (*this)("LeakyRelu", {value});
    add_attribute("alpha", onnx::AttributeProto::FLOAT).set_f(alpha);
    return name;
  }

  Name gather_elements(const Name& value, const Name& indices, int64_t axis) {
    Name name = (*this)("GatherElements", {value, indices});
    add_attribute("axis", onnx::AttributeProto::INT).set_i(axis);
    return name;
  }

 private:
  onnx::AttributeProto& add_attribute(const char* name, onnx::AttributeProto::AttributeType type) {
    onnx::AttributeProto& attribute = *nodes_.rbegin()->add_attribute();
    attribute.set_name(name);
    attribute.set_type(type);
    return attribute;
  }

  Nodes& nodes_;
  Name stem_;
};

// The formulas of activations have no constant of a fixed type. So they suit a node of
// any type, in a dead branch or a function too, and in the opsets that lack CastLike.

Name negative_part(Formula& f, const Name& x) { return f("Neg", {f("Relu", {f("Neg", {x})})}); }

Name times(Formula& f, const Name& x, float factor) {
  if (factor == 1) return x;
  return f("Sub", {f.leaky_relu(negative_part(f, x), factor),
                   f.leaky_relu(f("Neg", {f("Relu", {x})}), factor)});
}

// sigmoid(x) is sigmoid(-x) / exp(-x), which reaches zero where 1 / (1 + exp(-x)) does.
Name logistic(Formula& f, const Name& x) {
  return f("Div", {f("Sigmoid", {f("Abs", {x})}), f("Exp", {f("Relu", {f("Neg", {x})})})});
}

// Swish's opsets have CastLike, and in them ONNX Runtime has no LeakyRelu of doubles for `times`.
Name swish(Formula& f, const Name& x, float alpha) {
  const Name slope = f("CastLike", {f.number(alpha, core::element::float32), x});
  return f("Mul", {x, logistic(f, f("Mul", {x, slope}))});
}

// max(x, 0) + alpha * expm1(min(x, 0) / width), where expm1(z) is tanh(z / 2) * (exp(z) + 1).
Name exponential_unit(Formula& f, const Name& x, float alpha, float width) {
  const Name z = times(f, negative_part(f, x), 1 / width);
  const Name tanh = f("Tanh", {times(f, z, 0.5)});
  const Name expm1 = f("Add", {f("Mul", {tanh, f("Exp", {z})}), tanh});
  return f("Add", {f("Relu", {x}), times(f, expm1, alpha)});
}

// The result of the formula, or nothing for another op.
Name spell_out(const onnx::NodeProto& node, Formula& f) {
  const auto get = [&](const char* name, float fallback) {
    const onnx::AttributeProto* found = find_attribute(node, name);
    return found == nullptr ? fallback : found->f();
  };
  const std::string op = op_of(node);
  const Name& x = node.input(0);
  if (op == "Sigmoid") return logistic(f, x);
  if (op == "Swish") return swish(f, x, get("alpha", 1));
  if (op == "com.microsoft::QuickGelu") {
    return f("Mul", {x, logistic(f, times(f, x, get("alpha", 1.702F)))});
  }
  if (op == "Elu") return exponential_unit(f, x, get("alpha", 1), 1);
  if (op == "Celu") return exponential_unit(f, x, get("alpha", 1), get("alpha", 1));
  if (op != "Selu") return "";
  const Name unit = exponential_unit(f, x, get("alpha", 1.67326319F), 1);
  return times(f, unit, get("gamma", 1.05070102F));
}

void spell_out_all(Nodes& nodes) {
  Nodes edited;
  for (onnx::NodeProto& node : nodes) {
    bool is_plain = node.input_size() == 1 && node.output_size() == 1;
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) spell_out_all(*attribute.mutable_g()->mutable_node());
      is_plain = is_plain && attribute.ref_attr_name().empty();
    }
    Formula formula(edited, is_plain ? node.output(0) : "");
    if (is_plain && !spell_out(node, formula).empty()) {
      edited.rbegin()->set_output(0, node.output(0));
    } else {
      edited.Add(std::move(node));
    }
  }
  nodes = std::move(edited);
}

// The input that a node ranks, or -1. A comparison is no such node: where a model makes two values
// equal, they must be.
int ranked_input(const onnx::NodeProto& node) {
  static const std::map<std::string, int> positions{
      {"ArgMax", 0}, {"ArgMin", 0}, {"Hardmax", 0}, {"NonMaxSuppression", 1}, {"TopK", 0}};
  const auto found = positions.find(op_of(node));
  return found == positions.end() || found->second >= node.input_size() ? -1 : found->second;
}

// `ours`, clamped to the reach of the value `theirs`.
Name move_towards(Formula& f, const Name& theirs, const Array& ours, double reach) {
  const int32_t wide =
      ours.element == core::element::float64 ? ours.element : core::element::float32;
  // A 16-bit float can move by no less than a step.
  if (core::element_type(ours.element).name == "float16") reach = std::max(reach, 0x1p-10);
  const Name own = f.cast(theirs, wide);
  const Names ends{f("Mul", {own, f.number(1 - reach, wide)}),
                   f("Mul", {own, f.number(1 + reach, wide)})};
  const Name raised = f("Max", {f.cast(f.constant(ours), wide), f("Min", ends)});
  return f.cast(f("Min", {raised, f("Max", ends)}), ours.element);
}

// Only the indices come from the moved scores. Values from them would carry our error.
void add_top_k(Nodes& nodes, const onnx::NodeProto& node, const Name& moved, int64_t opset) {
  constexpr int64_t first_with_gather_elements = 11;
  const Name& values = node.output(0);
  const Name& indices = node.output(1);
  onnx::NodeProto& chooser = *nodes.Add() = node;
  chooser.clear_name();
  chooser.set_input(0, moved);
  chooser.set_output(0, moved + "/values");
  if (indices.empty()) chooser.set_output(1, moved + "/indices");
  if (values.empty()) return;
  if (opset < first_with_gather_elements) {
    // These are in the reference's own order, which differs only among nearly equal values.
    (*nodes.Add() = node).set_output(1, moved + "/own_indices");
    return;
  }
  const onnx::AttributeProto* axis = find_attribute(node, "axis");
  Formula(nodes, values)
      .gather_elements(node.input(0), chooser.output(1), axis == nullptr ? -1 : axis->i());
  nodes.rbegin()->set_output(0, values);
}

}  // namespace

void spell_out_activations(onnx::ModelProto& model) {
  if (opset_of(model) > 0) spell_out_all(*model.mutable_graph()->mutable_node());
  for (onnx::FunctionProto& function : *model.mutable_functions()) {
    if (opset_of(function) > 0) spell_out_all(*function.mutable_node());
  }
}

Names ranked_values(const Part& part) {
  NameSet names;
  for (const SourceNode* node : part.nodes) {
    const int position = ranked_input(*node->proto);
    if (position >= 0) names.insert(node->proto->input(position));
  }
  return {names.begin(), names.end()};
}

void break_ties(onnx::ModelProto& model, const TieBreak& ties) {
  constexpr int64_t first_where_min_broadcasts = 8;
  if (ties.scores.empty() || opset_of(model) < first_where_min_broadcasts) return;
  Nodes edited;
  for (onnx::NodeProto& node : *model.mutable_graph()->mutable_node()) {
    const int position = ranked_input(node);
    const auto ours = position < 0 ? ties.scores.end() : ties.scores.find(node.input(position));
    if (ours != ties.scores.end()) {
      Formula formula(edited, ours->first + "/moved");
      const Name moved = move_towards(formula, ours->first, ours->second.arrays[0], ties.reach);
      if (op_of(node) == "TopK" && node.output_size() == 2) {
        add_top_k(edited, node, moved, opset_of(model));
        continue;
      }
      node.set_input(position, moved);
    }
    edited.Add(std::move(node));
  }
  *model.mutable_graph()->mutable_node() = std::move(edited);
}

}  // namespace onnxconv::driver
