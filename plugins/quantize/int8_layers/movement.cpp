// Ops that only move or choose elements do so on the codes, between a QuantizeLinear and a
// DequantizeLinear that move apart.
#include <algorithm>

#include "onnxconv/internal/untransposed.hpp"
#include "quantized.hpp"

namespace int8 {
namespace {

// f(DequantizeLinear(x)) becomes DequantizeLinear(f(x)).
void dequantize_later(Rewriter& node) {
  const Quantized x = Quantized::behind(node.input(0));
  if (!x.is_ordered() || node.outputs().size() != 1) return;
  Values inputs = node.inputs();
  inputs[0] = x.codes;
  node.replace(node.add("DequantizeLinear", {node.copy(node, inputs).front(), x.scale, x.zero}));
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

// The Transpose after a channels-last layer passes, to cancel against the next layer's.
void pass_transpose(Rewriter& node) {
  const std::optional<Untransposed> x = Untransposed::of(node.input(0));
  const bool one_scale = !node.input(1) || node.input(1).size() == 1;
  if (!x || !x->is_channels_last() || !one_scale || node.get<int64_t>("block_size", 0) != 0) return;
  Values inputs = node.inputs();
  inputs[0] = x->source;
  Values results = node.copy(node, inputs);
  results[0] = x->restore(node, results[0]);
  for (size_t i = 0; i < results.size(); ++i) {
    if (node.output(i)) node.replace(node.output(i), results[i]);
  }
}

}  // namespace

Entries movement_entries() {
  Entries entries{rewrite("cancel_quantization", stage::move_codes, "QuantizeLinear", cancel_pair),
                  rewrite("concat_codes", stage::move_codes, "QuantizeLinear", concatenate_codes)};
  for (const char* name :
       {"Flatten", "Gather", "MaxPool", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"}) {
    entries += rewrite("dequantize_later", stage::move_codes, name, dequantize_later);
  }
  for (const char* name : {"QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear"}) {
    entries += rewrite("sink_through_quantization", stage::layout, name, pass_transpose);
  }
  return entries;
}

}  // namespace int8
