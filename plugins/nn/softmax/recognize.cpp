// The form is shifted - log(sum(exp(shifted))), where shifted = x - max(x).
#include "recognize.hpp"

#include <optional>

using namespace onnxconv::sdk;

namespace {

// The operand of a value's producer, if that is such an op.
Value operand_of(const char* op, Value value) {
  return value.producer().is(op) ? value.producer().input(0) : Value();
}

// The one axis along which a node reduces while it keeps the rank.
std::optional<int64_t> reduced_axis(const Node& node, int64_t axes_are_input_from) {
  const Int64s axes =
      node.attribute_or_input("axes", 1, axes_are_input_from).ints().value_or(Int64s());
  if (axes.size() != 1 || !node.get<bool>("keepdims", true)) return std::nullopt;
  return axes[0] < 0 ? axes[0] + node.input(0).rank().value_or(0) : axes[0];
}

}  // namespace

void recognize_log_softmax(Rewriter& node) {
  const Value shifted = node.input(0);
  const Value sum = operand_of("Log", node.input(1));
  const Value x = operand_of("Sub", shifted);
  const Value largest = shifted.producer().input(1);
  if (!x || operand_of("Exp", operand_of("ReduceSum", sum)) != shifted ||
      operand_of("ReduceMax", largest) != x || node.output().is_exact()) {
    return;
  }
  const std::optional<int64_t> axis = reduced_axis(sum.producer(), 13);
  if (!axis || axis != reduced_axis(largest.producer(), 18)) return;
  node.replace(node.add("LogSoftmax", {x}, {{"axis", *axis}}));
}
