// The ops into which ONNX Runtime's tools fuse activations, products and norms. Each is taken apart
// into standard ops, which the rewrites then fuse in their own way.
#include "onnxconv/plugin.hpp"

#include <algorithm>
#include <numeric>

#include "entries.hpp"
#include "onnxconv/internal/attributes.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;

Value biased_input(Rewriter& node) {
  return plus_optional(node, required_input(node, 0), node.input(1));
}

Values gelu(Rewriter& node) { return {node.add("Gelu", {biased_input(node)})}; }

Values fast_gelu(Rewriter& node) {
  return {node.add("Gelu", {biased_input(node)}, {{"approximate", std::string("tanh")}})};
}

Values quick_gelu(Rewriter& node) {
  return {node.add("Swish", {node.input(0)}, {{"alpha", node.get<float>("alpha", 1.702F)}})};
}

// An operand of FusedMatMul, whose first axis may hold the rows of its matrices.
Value arranged(Rewriter& node, size_t index, const std::string& letter) {
  const Value operand = required_input(node, index);
  const bool transposed = node.get<bool>("trans" + letter, false);
  const bool rows_first = node.get<bool>("transBatch" + letter, false);
  if ((!transposed && !rows_first) || operand.rank().value_or(2) < 2) return operand;
  if (!operand.rank()) {
    const std::string from = rows_first ? "i...j" : "...ij";
    return node.add("Einsum", {operand},
                    {{"equation", from + (transposed ? "->...ji" : "->...ij")}});
  }
  Int64s order(static_cast<size_t>(operand.rank().value_or(0)));
  std::iota(order.begin(), order.end(), 0);
  if (rows_first) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (transposed) std::iter_swap(order.end() - 2, order.end() - 1);
  return node.add("Transpose", {operand}, {{"perm", order}});
}

Values fused_matmul(Rewriter& node) {
  const Value product = node.add("MatMul", {arranged(node, 0, "A"), arranged(node, 1, "B")});
  const auto alpha = node.get<float>("alpha", 1);
  return {alpha == 1 ? product : node.add("Mul", {product, number_like(product, alpha)})};
}

Values fused_gemm(Rewriter& node) {
  Attributes product;
  forward<float>(node, "alpha", product);
  forward<float>(node, "beta", product);
  forward<int64_t>(node, "transA", product);
  forward<int64_t>(node, "transB", product);
  const Value sums = node.add("Gemm", node.inputs(), product);
  const std::string activation =
      node.choice("activation", {"", "Relu", "LeakyRelu", "ThresholdedRelu", "Elu", "Selu", "Tanh",
                                 "Sigmoid", "HardSigmoid", "Softplus", "Softsign"});
  Attributes parameters;
  for (const char* name : {"alpha", "beta", "gamma"}) {
    forward<float>(node, name, parameters, "activation_");
  }
  return {activation.empty() ? sums : node.add(activation, {sums}, parameters)};
}

Value activate_convolution(Rewriter& node, Value sums) {
  const std::string activation = node.choice(
      "activation", {"", "Relu", "LeakyRelu", "Clip", "Tanh", "Sigmoid", "HardSigmoid"});
  const auto numbers = node.get<std::vector<float>>("activation_params", {});
  const bool takes_two = activation == "Clip" || activation == "HardSigmoid";
  const size_t count = takes_two ? 2 : activation == "LeakyRelu" ? 1 : 0;
  require(count == 0 || numbers.size() == count, activation, " needs ", count,
          " activation_params, not ", numbers.size());
  if (activation.empty()) return sums;
  if (activation == "Clip") {
    return node.add("Clip", {sums, number_like(sums, numbers[0]), number_like(sums, numbers[1])});
  }
  Attributes parameters;
  for (size_t i = 0; i < count; ++i) {
    parameters.emplace_back(i == 0 ? "alpha" : "beta", numbers[i]);
  }
  return node.add(activation, {sums}, parameters);
}

Values fused_conv(Rewriter& node) {
  const Value sums =
      node.add("Conv", {node.input(0), node.input(1), node.input(2)}, convolution_attributes(node));
  return {activate_convolution(node, plus_optional(node, sums, node.input(3)))};
}

}  // namespace

ONNXCONV_PLUGIN("fused_layers", composite<gelu, 1>("com.microsoft::Gelu", since(1)),
                composite<gelu, 2>("com.microsoft::BiasGelu", since(1)),
                composite<fast_gelu, 2>("com.microsoft::FastGelu", since(1)),
                composite<quick_gelu, 1>("com.microsoft::QuickGelu", since(1)),
                composite<fused_matmul, 2>("com.microsoft::FusedMatMul", since(1)),
                composite<fused_gemm, 3>("com.microsoft::FusedGemm", since(1)),
                composite<fused_conv, 4>("com.microsoft::FusedConv", since(1)),
                composite<fused_matmul, 2>("com.microsoft::TransposeMatMul", since(1)),
                norm_entries(), diffusion_entries(), gate_entries());
