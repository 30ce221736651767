// First the division by the deviation becomes a normalization with a scale of 1. Then the Mul and
// the Add that follow become its scale and its bias.
#include "recognize.hpp"

#include <algorithm>
#include <optional>

#include "forms.hpp"

using namespace onnxconv::sdk;

namespace {

const Int64s channels_last{0, 2, 3, 1};
const Int64s channels_first{0, 3, 1, 2};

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
  const std::optional<Variance> variance = Variance::of(radicand);
  if (!variance || variance->deviations != deviations || node.output().is_exact()) return false;
  normalize(node, deviations, variance->axes, variance->epsilon);
  return true;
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
