// First the division by the deviation becomes a normalization with a scale of 1. Then the Mul and
// the Add that follow become its scale and its bias.
#include "recognize.hpp"

#include <algorithm>
#include <optional>

using namespace onnxconv::sdk;

namespace {

const Int64s channels_last{0, 2, 3, 1};
const Int64s channels_first{0, 3, 1, 2};

// The number in an operand that has only one, and cannot raise the rank of `other`. It may be an
// initializer, as torch.export writes it: nobody trains an exponent or an epsilon.
std::optional<double> scalar_beside(Value operand, Value other) {
  return operand.rank() <= other.rank() ? operand.number() : std::nullopt;
}

bool is_power(Node node, double exponent) {
  return node.is("Pow") && scalar_beside(node.input(1), node.input(0)) == exponent;
}

// x, from the square root of x.
Value under_root(Value value) {
  const Node node = value.producer();
  return node.is("Sqrt") || is_power(node, 0.5) ? node.input(0) : Value();
}

// x, from 1 / sqrt(x).
Value under_inverse_root(Value value) {
  const Node node = value.producer();
  if (is_power(node, -0.5)) return node.input(0);
  if (node.is("Reciprocal")) return under_root(node.input(0));
  if (node.is("Div") && scalar_beside(node.input(0), node.input(1)) == 1)
    return under_root(node.input(1));
  return {};
}

bool is_square(Value square, Value base) {
  const Node node = square.producer();
  return node.input(0) == base && (is_power(node, 2) || (node.is("Mul") && node.input(1) == base));
}

// The axes over which a node takes a mean while it keeps the rank. Empty for any other node.
std::vector<bool> averaged_axes(Node node) {
  if (!node.is("ReduceMean") || !node.get<bool>("keepdims", true)) return {};
  const std::optional<Int64s> axes = node.attribute_or_input("axes", 1, 18).ints();
  const MaybeDims shape = node.input(0).shape();
  return axes && !axes->empty() && shape ? named_axes(*axes, shape->size()) : std::vector<bool>();
}

// x, from x minus its mean.
Value before_centering(Value value, const std::vector<bool>& axes) {
  const Node difference = value.producer();
  const Node mean = difference.input(1).producer();
  const bool centers =
      difference.is("Sub") && mean.input(0) == difference.input(0) && averaged_axes(mean) == axes;
  return centers ? difference.input(0) : Value();
}

void normalize(Rewriter& node, Value deviations, const std::vector<bool>& axes, double epsilon) {
  const auto first = std::find(axes.begin(), axes.end(), true);
  const bool trailing = first != axes.end() && std::find(first, axes.end(), false) == axes.end();
  // Images are normalized across their channels, which the convolutions around want last anyway.
  const bool across_channels = axes == std::vector{false, true, false, false};
  if (!trailing && !across_channels) return;

  const Value uncentered = before_centering(deviations, axes);
  Value value = uncentered ? uncentered : deviations;
  if (across_channels) value = node.add("Transpose", {value}, {{"perm", channels_last}});
  const int64_t axis = trailing ? first - axes.end() : -1;
  value = node.add(uncentered ? "LayerNormalization" : "RMSNormalization",
                   {value, constant(Element::float32, {}, {1})},
                   {{"axis", axis}, {"epsilon", static_cast<float>(epsilon)}});
  if (across_channels) value = node.add("Transpose", {value}, {{"perm", channels_first}});
  node.replace(value);
}

// Replaces the node if `radicand` is the mean square of `deviations`, plus a number.
bool try_normalize(Rewriter& node, Value deviations, Value radicand) {
  const Node sum = radicand.producer();
  if (!sum.is("Add") || deviations.element() != Element::float32 || node.output().is_exact())
    return false;
  for (size_t side = 0; side < 2; ++side) {
    const Node mean = sum.input(side).producer();
    const std::optional<double> epsilon = scalar_beside(sum.input(1 - side), deviations);
    if (!epsilon || !is_square(mean.input(0), deviations)) continue;
    normalize(node, deviations, averaged_axes(mean), *epsilon);
    return true;
  }
  return false;
}

void recognize_quotient(Rewriter& node) {
  try_normalize(node, node.input(0), under_root(node.input(1)));
}

void recognize_product(Rewriter& node) {
  for (size_t side = 0; side < 2; ++side) {
    if (try_normalize(node, node.input(side), under_inverse_root(node.input(1 - side)))) return;
  }
}

// Whether `operand` broadcasts to `shape` and varies only along the axes from `first` to `last`.
bool varies_only_along(Value operand, const Dims& shape, size_t first, size_t last) {
  const MaybeDims dims = operand.shape();
  if (!dims || dims->size() > shape.size()) return false;
  for (size_t i = 0; i < dims->size(); ++i) {
    const size_t axis = shape.size() - dims->size() + i;
    const Dim dim = (*dims)[i];
    if (dim != 1 && (axis < first || axis >= last || dim != shape[axis])) return false;
  }
  return true;
}

// Makes `operand` the input `slot` of the normalization that gives `normalized`, if that is free.
bool try_absorb(Rewriter& node, Value normalized, Value operand, size_t slot) {
  const Node last = normalized.producer();
  const bool transposed = last.is("Transpose") && last.find<Int64s>("perm") == channels_first;
  const Node norm = transposed ? last.input(0).producer() : last;
  if (!norm.is("LayerNormalization") && !(norm.is("RMSNormalization") && slot == 1)) return false;
  const bool free = !norm.input(2) && (slot == 2 || is_plain_one(norm.input(1)));
  const MaybeDims shape = normalized.shape();
  if (!free || !shape || norm.outputs().size() > 1 || normalized.element() != Element::float32 ||
      !normalized.has_one_user() || !norm.output().has_one_user() || operand == normalized) {
    return false;
  }
  const size_t first =
      transposed ? 1 : normalize_axis(norm.get<int64_t>("axis", -1), shape->size());
  if (!varies_only_along(operand, *shape, first, transposed ? 2 : shape->size())) return false;

  Values inputs = norm.inputs();
  inputs.resize(std::max(inputs.size(), slot + 1));
  inputs[slot] = transposed ? node.add("Reshape", {operand, constant({-1})}) : operand;
  const Value result = node.copy(norm, inputs).front();
  node.replace(transposed ? node.copy(last, {result}).front() : result);
  return true;
}

template <size_t Slot>
void absorb(Rewriter& node) {
  if (node.output().is_exact()) return;
  if (!try_absorb(node, node.input(0), node.input(1), Slot))
    try_absorb(node, node.input(1), node.input(0), Slot);
}

}  // namespace

bool is_plain_one(Value value) {
  return value.rank() == 0 && !value.is_learned() && value.number() == 1;
}

Entries normalization_rewrites() {
  return {rewrite("recognize_norm", stage::recognize, "Div", recognize_quotient),
          rewrite("recognize_norm", stage::recognize, "Mul", recognize_product),
          rewrite("scale_into_norm", stage::recognize, "Mul", absorb<1>),
          rewrite("bias_into_norm", stage::recognize, "Add", absorb<2>)};
}
