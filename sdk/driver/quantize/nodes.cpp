#include "sdk/driver/quantize/nodes.hpp"

#include <onnx/defs/attr_proto_util.h>
#include <onnx/defs/tensor_proto_util.h>

namespace onnxconv::driver::quantize {
namespace {

using onnx::MakeAttribute;

onnx::AttributeProto to_float() { return MakeAttribute("to", int64_t{onnx::TensorProto::FLOAT}); }

onnx::TensorProto integers(const std::vector<int64_t>& numbers) {
  onnx::TensorProto list = onnx::ToTensor(numbers);
  list.add_dims(std::ssize(numbers));
  return list;
}

}  // namespace

std::string NodeWriter::add(const char* op, const std::vector<std::string>& inputs,
                            const std::vector<onnx::AttributeProto>& attributes) {
  onnx::NodeProto& node = *graph_.add_node();
  const std::string name = use_.node->name() + "_" + op;
  node.set_op_type(op);
  node.set_name(additions_.nodes.make(name));
  node.mutable_input()->Assign(inputs.begin(), inputs.end());
  node.mutable_attribute()->Assign(attributes.begin(), attributes.end());
  node.add_output(additions_.values.make(name));
  return node.output(0);
}

// The node that does the layer's work keeps what the exporter recorded, such as its module.
std::string NodeWriter::add_own(const char* op, const std::vector<std::string>& inputs) {
  std::string result = add(op, inputs);
  *last().mutable_metadata_props() = use_.node->metadata_props();
  if (use_.kind == Kind::filters) *last().mutable_attribute() = use_.node->attribute();
  return result;
}

std::string NodeWriter::constant(const onnx::TensorProto& tensor, const char* role) {
  const auto [entry, is_new] = additions_.initializers.try_emplace(&tensor);
  if (is_new) {
    entry->second = additions_.values.make(use_.node->input(use_.operand) + "_" + role);
    (*additions_.main.add_initializer() = tensor).set_name(entry->second);
  }
  return entry->second;
}

std::vector<std::string> NodeWriter::rounded_input(const std::string& x, Form form,
                                                   const InputScaling& scaling) {
  static const onnx::TensorProto one = onnx::ToTensor(1.0F);
  // A QuantizeLinear with an axis would say the same, but ONNX Runtime fuses it wrongly.
  std::string steps = add("Mul", {x, constant(scaling.factors, "input_factors")});
  if (scaling.shifts) steps = add("Add", {steps, constant(*scaling.shifts, "input_shifts")});
  if (form == Form::dynamic8) {
    const std::string codes = add("DynamicQuantizeLinear", {steps});
    last().add_output(additions_.values.make(codes + "_scale"));
    last().add_output(additions_.values.make(codes + "_zero_point"));
    return {last().output().begin(), last().output().end()};
  }
  const std::string scale = constant(one, "input_scale");
  const std::string zero = constant(scaling.zero, "input_zero_point");
  return {add("DequantizeLinear", {add("QuantizeLinear", {steps, scale, zero}), scale, zero})};
}

std::string NodeWriter::weights(Form form, const Stored& stored) {
  std::string narrow = constant(stored.weights, stored.scales ? "codes" : "floats");
  if (form == Form::float32) return narrow;
  if (form == Form::float16) return add("Cast", {narrow}, {to_float()});
  const std::vector inputs{narrow, constant(*stored.scales, "scales"),
                           constant(*stored.zeros, "zero_points")};
  std::vector attributes{MakeAttribute("axis", stored.axis)};
  if (stored.block_size > 0) attributes.push_back(MakeAttribute("block_size", stored.block_size));
  return add("DequantizeLinear", inputs, attributes);
}

// Where it can, it gathers first, since other runtimes would widen the whole table in each call.
std::string NodeWriter::rows(const Layer& layer, Form form, const Stored& stored,
                             const std::string& indices) {
  static const onnx::TensorProto last_axis = integers({-1});
  if (form != Form::float16 && (form != Form::int8 || layer.is_shared())) {
    return add_own("Gather", {weights(form, stored), indices});
  }
  const std::string narrow = constant(stored.weights, stored.scales ? "codes" : "floats");
  std::string floats = add("Cast", {add_own("Gather", {narrow, indices})}, {to_float()});
  if (form == Form::float16) return floats;
  const std::string scales = add("Gather", {constant(*stored.scales, "scales"), indices});
  return add("Mul", {floats, add("Unsqueeze", {scales, constant(last_axis, "axes")})});
}

std::string NodeWriter::addend(const Layer& layer, const Stored& stored) {
  const Tensor& bias = stored.biases[static_cast<size_t>(&use_ - layer.uses.data())];
  if (!use_.keeps_addend) return bias ? constant(*bias, "bias") : "";
  std::string kept = use_.node->input(2);
  if (stored.factors) kept = add("Mul", {kept, constant(*stored.factors, "factors")});
  return bias ? add("Add", {kept, constant(*bias, "bias")}) : kept;
}

std::string NodeWriter::layer(const Layer& layer, Form form, const Stored& stored,
                              const std::vector<std::string>& inputs) {
  if (use_.kind == Kind::operand) return weights(form, stored);
  if (use_.kind == Kind::table) return rows(layer, form, stored, inputs[0]);
  const std::string bias = addend(layer, stored);
  if (use_.kind == Kind::filters) {
    std::vector operands{inputs[0], weights(form, stored)};
    if (!bias.empty()) operands.push_back(bias);
    return add_own("Conv", operands);
  }
  std::string y;
  if (form == Form::dynamic8) {
    const std::string sums =
        add_own("MatMulInteger", {inputs[0], constant(stored.weights, "codes"), inputs[2],
                                  constant(*stored.zeros, "zero_points")});
    y = add("Mul", {add("Cast", {sums}, {to_float()}),
                    add("Mul", {inputs[1], constant(*stored.scales, "scales")})});
  } else {
    std::string matrix = weights(form, stored);
    // Without a step between them, ONNX Runtime fuses the two into a product that rounds its input.
    static const onnx::TensorProto same_shape = integers({0, 0});
    if (form == Form::int8 || form == Form::int4) {
      matrix = add("Reshape", {matrix, constant(same_shape, "same_shape")});
    }
    if (is_stored_by_rows(layer)) {
      matrix = add("Transpose", {matrix}, {MakeAttribute("perm", std::vector<int64_t>{1, 0})});
    }
    y = add_own("MatMul", {inputs[0], matrix});
  }
  return bias.empty() ? y : add("Add", {y, bias});
}

}  // namespace onnxconv::driver::quantize
