// CausalConvWithState. ONNX builds its function body only if the input's channels are known.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;

enum Input : uint8_t { signal, weights, bias, past };

// Conv needs the number of channels as an attribute. Without it, the windows are gathered.
Value filter(Rewriter& node, Value padded) {
  const Value w = node.input(weights);
  if (const int64_t channels = w.dim(0).constant().value_or(0); channels > 0) {
    return node.add("Conv", {padded, w, node.input(bias)}, {{"group", channels}});
  }
  const auto column = [&](Value list) { return node.add("Unsqueeze", {list, constant({1})}); };
  const auto wide = [&](Value x) { return cast(node, x, Element::float32); };
  const Value starts = count_up(node, axis_size(node, node.input(signal), 2));
  const Value positions = node.add("Add", {column(starts), count_up(node, axis_size(node, w, 2))});
  const Value windows = node.add("Gather", {wide(padded), positions}, {{"axis", 2}});
  Value sums = node.add("ReduceSum", {node.add("Mul", {windows, wide(w)}), constant({3})},
                        {{"keepdims", 0}});
  if (node.input(bias)) sums = node.add("Add", {sums, column(wide(node.input(bias)))});
  return cast(node, sums, padded.element());
}

Values causal_conv(Rewriter& node) {
  const Value x = node.input(signal);
  require_rank(x, 3, 3);
  require_rank(node.input(weights), 3, 3);
  const Value kept = node.add("Sub", {axis_size(node, node.input(weights), 2), constant({1})});
  const auto zero_padded = [&] {
    const Value pads =
        node.add("Concat", {constant({0, 0}), kept, constant({0, 0, 0})}, {{"axis", 0}});
    return node.add("Pad", {x, pads});
  };
  const auto after_past = [&] {
    const Value state = if_equal(node, node.input(past), axis_size(node, node.input(past), 2), kept,
                                 "the length of the state and that of the kernel less one");
    return node.add("Concat", {state, x}, {{"axis", 2}});
  };
  const Value padded = node.input(past) ? after_past() : zero_padded();

  Value y = filter(node, padded);
  if (node.choice("activation", {"none", "silu", "swish"}) != "none") {
    const Value wide = cast(node, y, Element::float32);
    y = cast(node, node.add("Mul", {wide, node.add("Sigmoid", {wide})}), x.element());
  }
  return {y,
          node.add("Slice", {padded, axis_size(node, x, 2), constant({INT64_MAX}), constant({2})})};
}

}  // namespace

ONNXCONV_PLUGIN("causal_conv", composite<causal_conv>("CausalConvWithState", since(27)));
