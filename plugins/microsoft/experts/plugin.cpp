// MoE and QMoE: each token goes through the few small networks that its router scores highest.
#include "onnxconv/plugin.hpp"

#include <limits>

#include "layers.hpp"
#include "onnxconv/internal/attributes.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;

// Both are [tokens, k].
struct Routing {
  Value experts;
  Value weights;
};

// `given` weights, if there are any, stand in for the softmax of the scores.
Routing route(Rewriter& node, Value given, bool always_normalized) {
  require_default(node, "use_sparse_mixer");
  const Value scores = cast(node, required_input(node, 1), Element::float32);
  require_rank(scores, 2, 2);
  // In a tie the later expert wins, as in ONNX Runtime.
  const Value k = constant({positive_count(node, "k", 1)});
  const Values best = node.add_tuple(2, "onnxconv::TopKLastWins", {scores, k});
  const bool normalized = node.get<bool>("normalize_routing_weights", false);
  if (!given && (normalized || always_normalized)) return {best[1], node.add("Softmax", {best[0]})};
  const Value all = given ? cast(node, given, Element::float32) : node.add("Softmax", {scores});
  const Value picked = node.add("GatherElements", {all, best[1]}, {{"axis", 1}});
  if (!normalized) return {best[1], picked};
  return {best[1], node.add("Div", {picked, node.add("ReduceSum", {picked, constant({1})})})};
}

// The gate and the linear part of a layer that computes both.
Values unfused(Rewriter& node, Value both, int64_t fusion) {
  require(fusion >= 0 && fusion <= 2, "swiglu_fusion is ", fusion, ", but must be 0, 1 or 2");
  if (fusion == 2) return node.add_tuple(2, "Split", {both}, {{"axis", 2}, {"num_outputs", 2}});
  const auto every_other = [&](int64_t first) {
    return node.add("Slice",
                    {both, constant({first}), constant({INT64_MAX}), constant({2}), constant({2})});
  };
  return {every_other(0), every_other(1)};
}

// `linear` is the result of a third layer, or absent.
Value activate(Rewriter& node, Value gate, Value linear) {
  const std::string kind =
      node.choice("activation_type", {"relu", "gelu", "silu", "swiglu", "identity"});
  const auto fusion = node.get<int64_t>("swiglu_fusion", 0);
  const auto alpha = node.get<float>("activation_alpha", 1);
  const auto beta = node.get<float>("activation_beta", 0);
  const auto limit = node.get<float>("swiglu_limit", std::numeric_limits<float>::infinity());
  require_default(node, "swiglu_limit_after_activation");
  if (kind == "swiglu") {
    if (!linear) {
      const Values parts = unfused(node, gate, fusion);
      gate = parts[0];
      linear = parts[1];
    }
    if (limit < std::numeric_limits<float>::max()) {
      gate = node.add("Min", {gate, number_like(gate, limit)});
      linear = node.add("Clip", {linear, number_like(gate, -limit), number_like(gate, limit)});
    }
    if (beta != 0) linear = node.add("Add", {linear, number_like(linear, beta)});
    gate = node.add("Swish", {gate}, {{"alpha", alpha}});
  } else if (kind == "gelu") {
    gate = node.add("Gelu", {gate}, {{"approximate", std::string("tanh")}});
  } else if (kind != "identity") {
    gate = node.add(kind == "relu" ? "Relu" : "Swish", {gate});
  }
  return linear ? node.add("Mul", {gate, linear}) : gate;
}

Values mix(Rewriter& node, const Routing& routing, ExpertLayer layer) {
  const Value input = required_input(node, 0);
  require_rank(input, 2, 3);
  const auto rows = [&](Value x) { return node.add("Flatten", {x}, {{"axis", -1}}); };
  const Value x = rows(cast(node, input, Element::float32));
  const Value first = layer(node, 0, x, routing.experts);
  require(static_cast<bool>(first), "its first weights are missing");
  const Value hidden = activate(node, first, layer(node, 2, x, routing.experts));
  // Each of a token's experts has a row of its own from here on.
  const Value each = node.add("Flatten", {routing.experts}, {{"axis", 2}});
  Value y = layer(node, 1, rows(hidden), each);
  require(static_cast<bool>(y), "its second weights are missing");
  const Value shape = node.add(
      "Concat", {node.add("Shape", {routing.experts}), axis_size(node, y, 2)}, {{"axis", 0}});
  y = node.add("Reshape", {y, shape}, {{"allowzero", 1}});
  y = node.add("MatMul", {node.add("Unsqueeze", {routing.weights, constant({1})}), y});
  y = node.add("Reshape", {y, node.add("Shape", {input})}, {{"allowzero", 1}});
  return {cast(node, y, input.element())};
}

Values experts(Rewriter& node) { return mix(node, route(node, {}, false), float_layer); }

Values quantized_experts(Rewriter& node) {
  constexpr size_t router_weights = 14;
  return mix(node, route(node, node.input(router_weights), true), quantized_layer);
}

}  // namespace

ONNXCONV_PLUGIN("experts", composite<experts, 8>("com.microsoft::MoE", since(1)),
                composite<quantized_experts, 21>("com.microsoft::QMoE", since(1)));
