// ONNX Runtime's own quantized ops. Each is taken apart into standard ops, which the rewrites for
// those then keep in 8 bits.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/attributes.hpp"
#include "onnxconv/internal/products.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;

// The operand whose codes, scale and zero point are the inputs from `first` on.
Value dequantized(Rewriter& node, size_t first, int64_t axis = 1) {
  return node.add(
      "DequantizeLinear",
      {required_input(node, first), required_input(node, first + 1), node.input(first + 2)},
      {{"axis", axis}});
}

// By the scale and the zero point from input `first` on. Without the latter, like input `like`.
Values quantized(Rewriter& node, Value y, size_t first, size_t like = 0) {
  const Value zero = node.input(first + 1);
  const Element element = (zero ? zero : node.input(like)).element();
  return {node.add("QuantizeLinear", {y, required_input(node, first), zero},
                   {{"output_dtype", static_cast<int64_t>(element)}})};
}

Values binary(Rewriter& node) {
  const char* op = node.is("com.microsoft::QLinearAdd") ? "Add" : "Mul";
  return quantized(node, node.add(op, {dequantized(node, 0), dequantized(node, 3)}), 6);
}

Values sigmoid(Rewriter& node) {
  return quantized(node, node.add("Sigmoid", {dequantized(node, 0)}), 3);
}

Values leaky_relu(Rewriter& node) {
  const Attributes alpha{{"alpha", node.get<float>("alpha", 0.01F)}};
  return quantized(node, node.add("LeakyRelu", {dequantized(node, 0)}, alpha), 3);
}

Values softmax(Rewriter& node) {
  const Value x = dequantized(node, 0);
  const Attributes axis{{"axis", node.get<int64_t>("axis", -1)}};
  if (node.get<int64_t>("opset") >= 13) return quantized(node, node.add("Softmax", {x}, axis), 3);
  const Value rows = node.add("Softmax", {node.add("Flatten", {x}, axis)});
  return quantized(node, node.add("Reshape", {rows, node.add("Shape", {x})}, {{"allowzero", 1}}),
                   3);
}

Values where(Rewriter& node) {
  const Values inputs{required_input(node, 0), dequantized(node, 1), dequantized(node, 4)};
  return quantized(node, node.add("Where", inputs), 7, 1);
}

Values concat(Rewriter& node) {
  Values parts;
  for (size_t first = 2; first < node.inputs().size(); first += 3) {
    parts.push_back(dequantized(node, first));
  }
  return quantized(node, node.add("Concat", parts, {{"axis", node.get<int64_t>("axis")}}), 0, 2);
}

Values pool(Rewriter& node, const char* op, const Attributes& attributes) {
  const Value x = dequantized(node, 0);
  if (!node.get<bool>("channels_last", false)) {
    return quantized(node, node.add(op, {x}, attributes), 3);
  }
  require(x.rank() >= 3, "with channels_last, the input's rank must be known, and at least 3");
  const Value y = node.add(op, {to_channels_first(node, x)}, attributes);
  return quantized(node, to_channels_last(node, y), 3);
}

Values global_average_pool(Rewriter& node) { return pool(node, "GlobalAveragePool", {}); }

Values average_pool(Rewriter& node) {
  Attributes attributes = Convolution::of(node, /*auto_pad_wins=*/true).window_attributes();
  for (const char* name : {"ceil_mode", "count_include_pad"}) {
    attributes.emplace_back(name, node.get<int64_t>(name, 0));
  }
  return pool(node, "AveragePool", attributes);
}

// The standard's op, for which the input's channels may have to move.
Values conv(Rewriter& node) {
  const bool channels_last = node.get<bool>("channels_last", false);
  Values inputs = node.inputs();
  if (channels_last) inputs[0] = to_channels_first(node, required_input(node, 0));
  const Value y = node.add("QLinearConv", inputs, convolution_attributes(node));
  return {channels_last ? to_channels_last(node, y) : y};
}

Values channels_last_max_pool(Rewriter& node) {
  Attributes attributes = convolution_attributes(node);
  forward<int64_t>(node, "ceil_mode", attributes);
  const Value x = to_channels_first(node, required_input(node, 0));
  return {to_channels_last(node, node.add("MaxPool", {x}, attributes))};
}

Values gemm(Rewriter& node) {
  const auto transpose_b = node.get<int64_t>("transB", 0);
  const auto alpha = node.get<float>("alpha", 1);
  Values inputs{dequantized(node, 0), dequantized(node, 3, transpose_b != 0 ? 0 : 1)};
  if (const Value bias = node.input(6)) {
    const Value step = node.add("Mul", {node.input(1), node.input(4)});
    inputs.push_back(bias.rank() == 1 && bias.size() != 1
                         ? node.add("DequantizeLinear", {bias, step}, {{"axis", 0}})
                         : node.add("Mul", {cast(node, bias, Element::float32), step}));
  }
  const Value y = node.add("Gemm", inputs,
                           {{"alpha", alpha},
                            {"beta", alpha},
                            {"transA", node.get<int64_t>("transA", 0)},
                            {"transB", transpose_b}});
  return node.input(7) ? quantized(node, y, 7) : Values{y};
}

Values matmul_to_float(Rewriter& node) {
  const Values operands{node.input(0), node.input(1), node.input(4), node.input(5)};
  const Value y = scaled_product(node, operands, required_input(node, 2), required_input(node, 3));
  return {plus_optional(node, y, node.input(6))};
}

Values dynamic_matmul(Rewriter& node) {
  const Values a = node.add_tuple(3, "DynamicQuantizeLinear", {required_input(node, 0)});
  const Values operands{a[0], node.input(1), a[2], node.input(3)};
  const Value y = scaled_product(node, operands, a[1], required_input(node, 2));
  return {plus_optional(node, y, node.input(4))};
}

// Its inputs are those of LSTM, with W and R transposed, and then their scales and zero points.
Values dynamic_lstm(Rewriter& node) {
  constexpr size_t plain_inputs = 8;
  const auto weights = [&](size_t index) {
    // A parameter is [directions] or [directions, gates].
    const auto parameter = [&](size_t offset) {
      const Value given = required_input(node, plain_inputs + 2 * (index - 1) + offset);
      return node.add("Reshape", {cast(node, given, Element::float32), constant({0, -1, 1})});
    };
    const Value codes =
        node.add("Transpose", {required_input(node, index)}, {{"perm", Int64s{0, 2, 1}}});
    const Value steps = node.add("Sub", {cast(node, codes, Element::float32), parameter(1)});
    return node.add("Mul", {steps, parameter(0)});
  };
  Values inputs = node.inputs();
  inputs.resize(plain_inputs);
  inputs[1] = weights(1);
  inputs[2] = weights(2);

  Attributes attributes{{"hidden_size", node.get<int64_t>("hidden_size")},
                        {"direction", node.get<std::string>("direction", "forward")},
                        {"input_forget", node.get<int64_t>("input_forget", 0)}};
  for (const char* name : {"activation_alpha", "activation_beta", "clip"}) {
    if (auto numbers = node.find<std::vector<float>>(name)) attributes.emplace_back(name, *numbers);
  }
  if (auto names = node.find<std::vector<std::string>>("activations")) {
    attributes.emplace_back("activations", *names);
  }
  return node.add_tuple(3, "LSTM", inputs, attributes);
}

// The same as the standard's, from before those took 16 and 4 bits.
Values quantize(Rewriter& node) {
  const char* op = node.is("com.microsoft::QuantizeLinear") ? "QuantizeLinear" : "DequantizeLinear";
  return {node.add(op, node.inputs(), {{"axis", node.get<int64_t>("axis", 1)}})};
}

}  // namespace

ONNXCONV_PLUGIN("qlinear", composite<binary, 8>("com.microsoft::QLinearAdd", since(1)),
                composite<binary, 8>("com.microsoft::QLinearMul", since(1)),
                composite<sigmoid, 5>("com.microsoft::QLinearSigmoid", since(1)),
                composite<leaky_relu, 5>("com.microsoft::QLinearLeakyRelu", since(1)),
                composite<softmax, 5>("com.microsoft::QLinearSoftmax", since(1)),
                composite<where, 9>("com.microsoft::QLinearWhere", since(1)),
                composite<concat>("com.microsoft::QLinearConcat", since(1)),
                composite<global_average_pool, 5>("com.microsoft::QLinearGlobalAveragePool",
                                                  since(1)),
                composite<average_pool, 5>("com.microsoft::QLinearAveragePool", since(1)),
                composite<conv, 9>("com.microsoft::QLinearConv", since(1)),
                composite<channels_last_max_pool, 1>("com.microsoft::NhwcMaxPool", since(1)),
                composite<gemm, 9>("com.microsoft::QGemm", since(1)),
                composite<matmul_to_float, 7>("com.microsoft::MatMulIntegerToFloat", since(1)),
                composite<dynamic_matmul, 5>("com.microsoft::DynamicQuantizeMatMul", since(1)),
                composite<dynamic_lstm, 12>("com.microsoft::DynamicQuantizeLSTM", since(1)),
                composite<quantize, 3>("com.microsoft::QuantizeLinear", since(1)),
                composite<quantize, 3>("com.microsoft::DequantizeLinear", since(1)));
