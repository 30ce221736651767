// A factor and a shift for each channel before a QuantizeLinear, with which quantizers move
// outliers into the next layer's weights, cost no pass of their own.
#include <algorithm>
#include <cmath>

#include "onnxconv/internal/fusing.hpp"
#include "quantized.hpp"

namespace int8 {
namespace {

struct QuantizeChannels {
  using Config = Element;

  static Config extract_config(const Node& node) { return node.get<Element>("to"); }

  static void infer_types(const Config& to, Inference& node) {
    node.set_output(0, to, node.input(0).shape());
  }

  static void emit(const Config& to, Emitter& code) {
    include_kernel("quantize_channels.hpp");
    code.call(templated("quantize_channels", to), code.input(0), output_code(code, 1));
  }
};

// If `value` is some x times or plus a list, gives that list and moves on to x.
Value take_list(Value& value, const char* op) {
  const Node node = value.producer();
  if (!node.is(op) || node.opset() < 7 || !value.has_one_user()) return {};
  for (size_t side = 0; side < 2; ++side) {
    const Value list = node.input(side);
    const Value x = node.input(1 - side);
    if (list.size() == 1 || !is_per_channel(list, x, -1)) continue;
    const std::vector<double> numbers = *list.numbers();
    if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
      continue;
    value = x;
    return list;
  }
  return {};
}

void fuse_lists(Rewriter& node) {
  const Quantized output = Quantized::made_by(node);
  if (!output.is_ordered()) return;
  Value x = node.input(0);
  const Value shifts = take_list(x, "Add");
  const Value factors = take_list(x, "Mul");
  if (!factors && !shifts) return;
  node.replace(node.add(quantize_channels_op, {x, output.scale, output.zero, factors, shifts},
                        {{"to", static_cast<int64_t>(output.codes.element())}}));
}

}  // namespace

Code output_code(const Node& node, size_t first) {
  const Quantized output{{}, node.input(first), node.input(first + 1)};
  const Value factors = node.input(first + 2);
  const Value shifts = node.input(first + 3);
  if (!factors && !shifts) return output.code();
  return Options("scale", item(output.scale))
      .add("zero_point", output.zero ? item(output.zero) : Code())
      .add("factors", factors)
      .add("shifts", shifts);
}

Entries channel_entries() {
  // Once the channels are last, and before a layer takes the lists for its activation.
  return {op<QuantizeChannels>(quantize_channels_op, since(1)),
          rewrite("quantize_by_channel", stage::bias, "QuantizeLinear", fuse_lists)};
}

}  // namespace int8
