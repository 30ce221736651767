#include "forms.hpp"

using namespace onnxconv::sdk;

namespace {

// The number in an operand that has only one, and cannot raise the rank of `other`. It may be an
// initializer, as torch.export writes it: nobody trains an exponent or an epsilon.
std::optional<double> scalar_beside(Value operand, Value other) {
  return operand.rank() <= other.rank() ? operand.number() : std::nullopt;
}

bool is_power(Node node, double exponent) {
  return node.is("Pow") && scalar_beside(node.input(1), node.input(0)) == exponent;
}

// x, from its square.
Value under_square(Value square) {
  const Node node = square.producer();
  const bool squares = is_power(node, 2) || (node.is("Mul") && node.input(1) == node.input(0));
  return squares ? node.input(0) : Value();
}

}  // namespace

Value under_root(Value value) {
  const Node node = value.producer();
  return node.is("Sqrt") || is_power(node, 0.5) ? node.input(0) : Value();
}

Value under_inverse_root(Value value) {
  const Node node = value.producer();
  if (is_power(node, -0.5)) return node.input(0);
  if (node.is("Reciprocal")) return under_root(node.input(0));
  if (node.is("Div") && scalar_beside(node.input(0), node.input(1)) == 1)
    return under_root(node.input(1));
  return {};
}

std::vector<bool> averaged_axes(Node node) {
  const MaybeDims shape = node.input(0).shape();
  if (!shape) return {};
  // tf2onnx writes this for a mean over the last of three axes.
  if (node.is("GlobalAveragePool") && shape->size() == 3) return {false, false, true};
  if (!node.is("ReduceMean") || !node.get<bool>("keepdims", true)) return {};
  const std::optional<Int64s> axes = node.attribute_or_input("axes", 1, 18).ints();
  return axes && !axes->empty() ? named_axes(*axes, shape->size()) : std::vector<bool>();
}

Value before_centering(Value value, const std::vector<bool>& axes) {
  const Node difference = value.producer();
  const Node mean = difference.input(1).producer();
  const bool centers =
      difference.is("Sub") && mean.input(0) == difference.input(0) && averaged_axes(mean) == axes;
  return centers ? difference.input(0) : Value();
}

std::optional<Variance> Variance::of(Value value) {
  const Node sum = value.producer();
  if (!sum.is("Add") || value.element() != Element::float32) return std::nullopt;
  for (size_t side = 0; side < 2; ++side) {
    const Node mean = sum.input(side).producer();
    const Value deviations = under_square(mean.input(0));
    const std::vector<bool> axes = averaged_axes(mean);
    if (!deviations || axes.empty()) continue;
    if (const std::optional<double> epsilon = scalar_beside(sum.input(1 - side), deviations))
      return Variance{deviations, axes, *epsilon};
  }
  return std::nullopt;
}
