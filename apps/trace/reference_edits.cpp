#include "apps/trace/reference_edits.hpp"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <map>

#include "apps/data/proto_files.hpp"
#include "core/import/local_functions.hpp"

namespace onnxconv::apps {
namespace {

using Name = std::string;
using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

// From this opset on, Min and Max broadcast.
bool can_broadcast(const onnx::ModelProto& model) {
  return std::ranges::any_of(model.opset_import(), [](const onnx::OperatorSetIdProto& opset) {
    return core::plain_domain(opset.domain()).empty() && opset.version() >= 8;
  });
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

  Name number(double value, int32_t element = core::element::float32) {
    Array scalar{.element = element};
    append_number(scalar, value);
    return constant(scalar);
  }

  Name cast(const Name& value, int32_t element) {
    Name name = (*this)("Cast", {value});
    add_attribute("to", onnx::AttributeProto::INT).set_i(element);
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

Name logistic(Formula& f, const Name& x, float slope) {
  const Name one = f.number(1);
  return f("Div", {one, f("Add", {one, f("Exp", {f("Mul", {x, f.number(-slope)})})})});
}

// max(x, 0) + alpha * expm1(min(x, 0) / width), where expm1(z) is tanh(z / 2) * (exp(z) + 1).
Name exponential_unit(Formula& f, const Name& x, float alpha, float width) {
  const Name zero = f.number(0);
  const Name z = f("Div", {f("Min", {x, zero}), f.number(width)});
  const Name tanh = f("Tanh", {f("Mul", {z, f.number(0.5)})});
  const Name expm1 = f("Mul", {tanh, f("Add", {f("Exp", {z}), f.number(1)})});
  return f("Add", {f("Max", {x, zero}), f("Mul", {expm1, f.number(alpha)})});
}

// The result of the formula, or nothing for another op.
Name spell_out(const onnx::NodeProto& node, Formula& f) {
  const auto get = [&](const char* name, float fallback) {
    const auto found = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
    return found == node.attribute().end() ? fallback : found->f();
  };
  const std::string op = op_of(node);
  const Name& x = node.input(0);
  if (op == "Sigmoid") return logistic(f, x, 1);
  if (op == "Swish") return f("Mul", {x, logistic(f, x, get("alpha", 1))});
  if (op == "com.microsoft::QuickGelu") return f("Mul", {x, logistic(f, x, get("alpha", 1.702F))});
  if (op == "Elu") return exponential_unit(f, x, get("alpha", 1), 1);
  if (op == "Celu") return exponential_unit(f, x, get("alpha", 1), get("alpha", 1));
  if (op != "Selu") return "";
  const Name unit = exponential_unit(f, x, get("alpha", 1.67326319F), 1);
  return f("Mul", {unit, f.number(get("gamma", 1.05070102F))});
}

// A QuickGelu has become a Swish by the time that its type is known.
std::string inferred_op(const onnx::NodeProto& node) {
  return op_of(node) == "com.microsoft::QuickGelu" ? "Swish" : op_of(node);
}

void spell_out_all(Nodes& nodes, const std::set<std::string>& ops) {
  Nodes edited;
  for (onnx::NodeProto& node : nodes) {
    bool is_plain =
        node.input_size() == 1 && node.output_size() == 1 && ops.contains(inferred_op(node));
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) spell_out_all(*attribute.mutable_g()->mutable_node(), ops);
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

// How many of its first inputs a node ranks. A comparison is no such node: where a model makes
// two values equal, they must be.
int ranked_count(const onnx::NodeProto& node) {
  static const std::map<std::string, int> counts{
      {"ArgMax", 1}, {"ArgMin", 1}, {"Hardmax", 1}, {"NonMaxSuppression", 2}, {"TopK", 1}};
  const auto found = counts.find(op_of(node));
  return found == counts.end() ? 0 : std::min(found->second, node.input_size());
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

}  // namespace

void spell_out_activations(onnx::ModelProto& model, const std::set<std::string>& ops) {
  if (!can_broadcast(model)) return;
  spell_out_all(*model.mutable_graph()->mutable_node(), ops);
  for (onnx::FunctionProto& function : *model.mutable_functions()) {
    spell_out_all(*function.mutable_node(), ops);
  }
}

Names ranked_values(const Part& part) {
  NameSet names;
  for (const SourceNode* node : part.nodes) {
    const auto first = node->proto->input().begin();
    names.insert(first, first + ranked_count(*node->proto));
  }
  return {names.begin(), names.end()};
}

void break_ties(onnx::ModelProto& model, const TieBreak& ties) {
  if (ties.scores.empty() || !can_broadcast(model)) return;
  Nodes edited;
  for (onnx::NodeProto& node : *model.mutable_graph()->mutable_node()) {
    for (int i = 0; i < ranked_count(node); ++i) {
      const auto ours = ties.scores.find(node.input(i));
      if (ours == ties.scores.end()) continue;
      Formula formula(edited, node.input(i) + "/moved");
      node.set_input(i, move_towards(formula, node.input(i), ours->second.arrays[0], ties.reach));
    }
    edited.Add(std::move(node));
  }
  *model.mutable_graph()->mutable_node() = std::move(edited);
}

}  // namespace onnxconv::apps
