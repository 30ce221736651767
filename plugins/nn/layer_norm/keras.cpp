// Keras normalizes with the formula, or the op, of a batch norm. These rewrites give it the usual
// form, which recognize.cpp then finds.
#include <optional>

#include "forms.hpp"
#include "onnxconv/internal/operands.hpp"
#include "onnxconv/internal/reshaping.hpp"
#include "recognize.hpp"

using namespace onnxconv::sdk;

namespace {

// 1 / sqrt(variance), perhaps times a scale.
struct Gain {
  Value inverse;
  Value scale;
  Variance variance;

  static std::optional<Gain> of(Value value) {
    if (const auto found = Variance::of(under_inverse_root(value))) return Gain{value, {}, *found};
    const Node product = value.producer();
    for (size_t side = 0; side < 2 && product.is("Mul"); ++side) {
      if (const auto found = Variance::of(under_inverse_root(product.input(side))))
        return Gain{product.input(side), product.input(1 - side), *found};
    }
    return std::nullopt;
  }

  Value apply(Rewriter& graph) const {
    const Value normal = graph.add("Mul", {variance.deviations, inverse});
    return scale ? graph.add("Mul", {normal, scale}) : normal;
  }
};

// x * (inverse * scale) is (x * inverse) * scale.
void scale_last(Rewriter& node) {
  for (size_t side = 0; side < 2 && !node.output().is_exact(); ++side) {
    const std::optional<Gain> gain = Gain::of(node.input(side));
    if (gain && gain->scale && gain->variance.deviations == node.input(1 - side))
      return node.replace(gain->apply(node));
  }
}

// The bias in `shift`, which is that less mean * gain. It is absent if there is no bias.
std::optional<Value> bias_in(Value shift, Value mean, Value gain) {
  const auto takes_mean = [&](Value term) {
    const Node negation = factor_beside(term, gain).producer();
    return negation.is("Neg") && negation.input(0) == mean;
  };
  if (takes_mean(shift)) return Value();
  const Node node = shift.producer();
  if (node.is("Sub") && factor_beside(node.input(1), gain) == mean) return node.input(0);
  for (size_t side = 0; side < 2 && node.is("Add"); ++side) {
    if (takes_mean(node.input(side))) return node.input(1 - side);
  }
  return std::nullopt;
}

// x * gain + (bias - mean * gain) is (x - mean) * gain + bias.
void center_first(Rewriter& node) {
  for (size_t side = 0; side < 2 && !node.output().is_exact(); ++side) {
    for (const Value factor : node.input(side).producer().inputs()) {
      const std::optional<Gain> gain = Gain::of(factor);
      if (!gain) continue;
      const Value centered = gain->variance.deviations;
      const Value x = before_centering(centered, gain->variance.axes);
      if (!x || factor_beside(node.input(side), factor) != x) continue;
      const auto bias = bias_in(node.input(1 - side), centered.producer().input(1), factor);
      if (!bias) continue;
      const Value scaled = gain->apply(node);
      return node.replace(*bias ? node.add("Add", {scaled, *bias}) : scaled);
    }
  }
}

bool is_filled_with(Value value, double number) {
  const Node node = value.producer();
  return node.is("Expand") && node.input(0).number() == number;
}

// Whether a BatchNormalization of [1, rows, width, 1] only gives each row a mean of 0 and a
// variance of 1.
bool normalizes_rows(Node norm, int64_t width) {
  const Value x = norm.input(0);
  const std::vector axes{true, false, true, true};
  const Node quotient = norm.input(4).producer();
  const Node squares = quotient.input(0).producer();
  if (!quotient.is("Div") || quotient.input(1).number() != static_cast<double>(width) ||
      !squares.is("ReduceSumSquare") || before_centering(squares.input(0), axes) != x)
    return false;
  const std::optional<Int64s> summed = squares.attribute_or_input("axes", 1, 18).ints();
  return summed && named_axes(*summed, 4) == axes &&
         before_reshapes(norm.input(3)) == squares.input(0).producer().input(1) &&
         is_filled_with(norm.input(1), 1) && is_filled_with(norm.input(2), 0);
}

// Keras 2 makes a channel of each row, and reshapes the result back.
void recognize_batch_norm(Rewriter& node) {
  const Node norm = node.input(0).producer();
  if (!norm.is("BatchNormalization") || norm.outputs().size() > 1 || node.output().is_exact())
    return;
  const Value rows = norm.input(0);
  const Value x = before_reshapes(rows);
  if (rows.rank() != 4 || rows.dim(0) != 1 || rows.dim(3) != 1 || !x.shape() || x.rank() == 0 ||
      x.element() != Element::float32 || x.dim(-1) != rows.dim(2) ||
      node.output().shape() != x.shape())
    return;
  const std::optional<int64_t> width = rows.dim(2).constant();
  if (!width || !normalizes_rows(norm, *width)) return;
  const Value normal = node.add("LayerNormalization", {x, constant(Element::float32, {}, {1})},
                                {{"epsilon", norm.get<float>("epsilon", 1e-5F)}});
  node.replace(normal);
}

}  // namespace

Entries keras_rewrites() {
  return {rewrite("scale_after_norm", stage::recognize, "Mul", scale_last),
          rewrite("center_before_norm", stage::recognize, "Add", center_first),
          rewrite("recognize_norm", stage::recognize, "Reshape", recognize_batch_norm)};
}
