// Ops that only move or choose elements do so on the codes, between a QuantizeLinear and a
// DequantizeLinear that move apart.
#include <algorithm>

#include "quantized.hpp"

namespace int8 {
namespace {

// f(DequantizeLinear(x)) becomes DequantizeLinear(f(x)).
void dequantize_later(Rewriter& node) {
  const bool splits = node.is("Split");
  if (!node.has(trait::selects) && !splits) return;
  const Quantized x = Quantized::behind(node.input(0));
  if (!x.is_ordered() || (node.outputs().size() != 1 && !splits)) return;
  Values inputs = node.inputs();
  inputs[0] = x.codes;
  const Values results = node.copy(node, inputs);
  for (size_t i = 0; i < results.size(); ++i) {
    if (!node.output(i)) continue;
    node.replace(node.output(i), node.add("DequantizeLinear", {results[i], x.scale, x.zero}));
  }
}

void cancel_pair(Rewriter& node) {
  const Quantized x = Quantized::behind(node.input(0));
  if (x.same_meaning(Quantized::made_by(node))) node.replace(x.codes);
}

// Each part is quantized on its own, which most often cancels.
void concatenate_codes(Rewriter& node) {
  const Quantized output = Quantized::made_by(node);
  const Node concat = node.input(0).producer();
  Values parts = concat.inputs();
  const auto is_dequantized = [](Value part) { return Quantized::behind(part).is_plain(); };
  if (!output.is_plain() || !concat.is("Concat") || !node.input(0).has_one_user() ||
      !std::all_of(parts.begin(), parts.end(), is_dequantized)) {
    return;
  }
  for (Value& part : parts) {
    part = quantize_like(node, part, output);
  }
  node.replace(node.copy(concat, parts).front());
}

}  // namespace

Entries movement_entries() {
  return {rewrite("cancel_quantization", stage::move_codes, "QuantizeLinear", cancel_pair),
          rewrite("concat_codes", stage::move_codes, "QuantizeLinear", concatenate_codes),
          rewrite("dequantize_later", stage::move_codes, any_op, dequantize_later)};
}

}  // namespace int8
