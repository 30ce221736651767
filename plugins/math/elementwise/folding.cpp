// Arithmetic that is done before the model runs: on sizes, and on a few constant numbers.
#include <algorithm>
#include <cmath>

#include "formula.hpp"

namespace elementwise {
namespace {

// A double holds these exactly, and rounding its result again gives what their own arithmetic does.
bool is_plain_float(Element element) { return is_float(element) && element_size(element) > 1; }

// For operands that each have one element, or as many as the result.
Value fold_numbers(const Formula& formula, const Node& node) {
  const Value output = node.output();
  const int64_t size = output.size().constant().value_or(INT64_MAX);
  if (size > max_contents) return {};
  std::vector<Numbers> elements(static_cast<size_t>(size));
  for (const Value input : node.inputs()) {
    // Only a float result is kept with the weights.
    if (input.is_learned() && formula.predicate && input.size() != 1) return {};
    if (input.size() != 1 && input.size() != size) return {};
    const Numbers numbers = *input.numbers();
    for (size_t i = 0; i < elements.size(); ++i) {
      elements[i].push_back(numbers[i % numbers.size()]);
    }
  }
  Numbers results(elements.size());
  std::transform(elements.begin(), elements.end(), results.begin(), formula.on_numbers);
  return constant(output.element(), *constants(output.shape()), results, output);
}

// A size times a factor such as 0.5 or 1.25, which is a ratio of small integers.
Dim times_fraction(Dim dim, double factor) {
  constexpr double denominator = 64;
  const double numerator = factor * denominator;
  if (numerator != std::trunc(numerator) || std::abs(factor) > denominator) return {};
  return ratio(dim * static_cast<int64_t>(numerator), static_cast<int64_t>(denominator));
}

// Exporters compute a resized image's dims in this way.
bool fold_scaled_sizes(Folding& node) {
  const size_t scaled = node.input(0).is_constant() ? 1 : 0;
  const Value scales = node.input(1 - scaled);
  MaybeDims sizes = node.input(scaled).contents();
  if (!sizes || !scales.is_constant() || scales.contents() || sizes->empty()) return false;
  const bool pairs =
      scales.size() == 1 || (scales.size() == std::ssize(*sizes) && !scales.is_learned());
  if (!pairs || node.output().size() != std::ssize(*sizes)) return false;
  const Numbers factors = *scales.numbers();
  for (size_t i = 0; i < sizes->size(); ++i) {
    (*sizes)[i] = times_fraction((*sizes)[i], factors[i % factors.size()]);
  }
  node.set_output(0, *sizes);
  return true;
}

// Dims are computed in int64 and rounded once. So a power, a sum of several floats and a product of
// floats that int64 may not hold are left to the kernels.
Dim fold_dims(const Formula& formula, const Node& node, Element element, const Dims& operands) {
  // A float that is divided by zero is no error, and a later Where may drop it.
  const bool divides = node.is("Div") || node.is("Mod") || node.is("Reciprocal");
  if (divides && is_float(element) && !differ(operands.back(), 0)) return {};
  const Dim result = formula.on_dims(operands);
  if (element == Element::int64 || result.constant()) return result;
  if (node.is("Pow") && less(2, operands[1]) != 0) return {};
  if (!is_float(element)) return result;
  if (node.is("Sum") && operands.size() > 2) return {};
  constexpr int64_t limit = int64_t{1} << 62;
  const bool multiplies = node.is("Mul") || node.is("Pow");
  return !multiplies || (less(result, limit) == 1 && less(-limit, result) == 1) ? result : Dim();
}

}  // namespace

void fold_formula(const Formula& formula, Folding& node) {
  const Values inputs = node.inputs();
  const auto all = [&](auto test) { return std::all_of(inputs.begin(), inputs.end(), test); };
  const Element element = node.input(node.is("Where") ? 1 : 0).element();
  if (element == Element::string || !all([](Value input) { return static_cast<bool>(input); }))
    return;
  if (formula.scalar_bounds && broadcast(inputs) != node.output().shape()) return;

  if (is_float(element) && all([](Value input) { return input.is_constant(); })) {
    if (formula.on_numbers != nullptr && is_plain_float(element)) {
      node.set_output(0, fold_numbers(formula, node));
    }
  } else if (is_float(element) && node.is("Mul") && fold_scaled_sizes(node)) {
    return;
  } else if (formula.on_dims != nullptr) {
    node.map_contents([&](const Dims& x) { return fold_dims(formula, node, element, x); });
  }
}

}  // namespace elementwise
