#include "projections.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "fused.hpp"
#include "onnxconv/sdk/lowering.hpp"
#include "onnxconv/sdk/weights.hpp"

using namespace onnxconv::sdk;

namespace {

// input * weights + bias, where the bias may be absent.
struct Projection {
  Node product;
  Value bias;

  Value input() const { return product.input(0); }
  Value weights() const { return product.input(1); }
};

std::optional<Projection> projection_to(Value operand) {
  if (operand.rank() != 3 || !operand.has_one_user()) return std::nullopt;
  Projection found{operand.producer(), {}};
  if (const Node sum = found.product; sum.is("Add")) {
    const size_t side = sum.input(0).is_constant() ? 0 : 1;
    found = {sum.input(1 - side).producer(), sum.input(side)};
  }
  if (!found.product.is("MatMul") || !found.product.output().has_one_user()) return std::nullopt;
  // Weights that another step reads would be stored twice.
  const Value weights = found.weights();
  if (!weights.is_constant() || weights.rank() != 2 || !weights.has_one_user()) return std::nullopt;
  if (found.bias && (!found.bias.is_constant() || found.bias.shape() != Dims{weights.dim(1)})) {
    return std::nullopt;
  }
  return found;
}

}  // namespace

void join_projections(Rewriter& attention) {
  using namespace fused_input;
  if (target_device().empty() || !attention.input(key) || attention.input(past_key) ||
      attention.get<int64_t>("heads") != attention.get<int64_t>("key_heads")) {
    return;
  }
  std::vector<Projection> parts;
  for (const Input index : {query, key, value}) {
    const std::optional<Projection> part = projection_to(attention.input(index));
    if (!part) return;
    parts.push_back(*part);
    if (part->input() != parts[0].input() ||
        part->weights().shape() != parts[0].weights().shape()) {
      return;
    }
  }

  const Int64s width{parts[0].weights().dim(1).constant().value()};
  Values weights;
  Values biases;
  for (const Projection& part : parts) {
    weights.push_back(part.weights());
    biases.push_back(part.bias ? part.bias : new_constant<float>(width).value);
  }
  const Value joined = attention.add("Concat", weights, {{"axis", 1}});
  // The largest constants are not folded.
  if (!joined.is_constant()) return;
  Value all = attention.add("MatMul", {parts[0].input(), as_weight("qkv_weight", joined)});
  if (std::ranges::any_of(parts, [](const Projection& part) { return bool(part.bias); })) {
    const Value bias = attention.add("Concat", biases, {{"axis", 0}});
    all = attention.add("Add", {all, as_weight("qkv_bias", bias)});
  }
  Values inputs = attention.inputs();
  inputs[query] = all;
  inputs[key] = inputs[value] = {};
  attention.replace(attention.copy(attention, inputs).front());
}
