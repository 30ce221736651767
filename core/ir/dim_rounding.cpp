// Sizes that a model computes in int32 or in floats. Each wrapping and each rounding is an atom,
// which the code carries out, unless it provably changes nothing for any size.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/ir/dims.hpp"

namespace onnxconv::core {
namespace {

// The type holds every integer up to this.
double largest_whole(int32_t operation) { return operation == OC_TO_FLOAT32 ? 0x1p24 : 0x1p53; }

bool is_power_of_two(int64_t number) {
  return number != INT64_MIN && std::has_single_bit(static_cast<uint64_t>(std::abs(number)));
}

}  // namespace

bool DimTable::is_real(Dim dim) const {
  const Atom* rounded = operation_of(dim, OC_TO_FLOAT32);
  return operation_of(rounded != nullptr ? rounded->a : dim, OC_RATIO) != nullptr;
}

bool DimTable::is_within(Dim a, double magnitude) const {
  return lowest(a) >= -magnitude && highest(a) <= magnitude;
}

// Whether the float type of `operation` certainly holds a dim as it is.
bool DimTable::is_float(int32_t operation, Dim a) const {
  if (!is_real(a) && is_within(a, largest_whole(operation))) return true;
  if (a.is_constant()) return false;
  const Polynomial terms = polynomial(a);
  const auto& [monomial, coefficient] = *terms.begin();
  if (terms.size() != 1 || monomial.size() != 1 || !is_power_of_two(coefficient)) return false;
  const Atom& only = atom(monomial.front());
  switch (only.operation) {
    case OC_TO_FLOAT32:
      return true;
    case OC_TO_FLOAT64:
      return operation == OC_TO_FLOAT64;
    case OC_FLOOR:
    case OC_CEIL:
    case OC_TRUNCATE:
      return is_float(operation, only.a);
    case OC_MIN:
    case OC_MAX:
      return is_float(operation, only.a) && is_float(operation, only.b);
    case OC_RATIO:
      if (operation == OC_TO_FLOAT64) return true;
      [[fallthrough]];
    case OC_FLOOR_DIV:
      return only.b.is_constant() && is_power_of_two(only.b.constant) &&
             is_float(operation, only.a);
    default:
      return false;
  }
}

Dim DimTable::to_float(int32_t operation, Dim a) {
  return is_float(operation, a) ? a : make_atom(operation, a, Dim::of(0));
}

// A ratio is a division of doubles. Rounding it to a float moves it past no integer as long as that
// float holds the numerator, or the division by a power of two, exactly.
Dim DimTable::round_ratio(int32_t rounding, Dim a) {
  if (!is_real(a)) return a;
  const Atom* rounded = operation_of(a, OC_TO_FLOAT32);
  const Atom& ratio = *operation_of(rounded != nullptr ? rounded->a : a, OC_RATIO);
  const int32_t type = rounded != nullptr ? OC_TO_FLOAT32 : OC_TO_FLOAT64;
  const bool shifts =
      ratio.b.is_constant() && is_power_of_two(ratio.b.constant) && is_float(type, ratio.a);
  if (!shifts && !is_within(ratio.a, largest_whole(type) - 1)) {
    return make_atom(rounding, a, Dim::of(0));
  }
  if (rounding == OC_TRUNCATE) return apply(OC_TRUNCATED_DIV, ratio.a, ratio.b);
  const Dim sign = Dim::of(rounding == OC_CEIL ? -1 : 1);
  return apply(OC_MULTIPLY, sign, apply(OC_FLOOR_DIV, apply(OC_MULTIPLY, sign, ratio.a), ratio.b));
}

// The bounds of a dim, given that each symbol fits an int32.
std::pair<double, double> DimTable::range_for_int32_sizes(Dim a) const {
  const auto of_atom = [&](const Atom& each) -> std::pair<double, double> {
    if (each.operation == Atom::symbol) return {0, INT32_MAX};
    const auto [a_low, a_high] = range_for_int32_sizes(each.a);
    const auto [b_low, b_high] = range_for_int32_sizes(each.b);
    if (each.operation == OC_FLOOR_DIV && each.b.is_constant()) {
      return {std::floor(a_low / b_low), std::floor(a_high / b_low)};
    }
    const bool picks =
        each.operation == OC_MIN || each.operation == OC_MAX || each.operation == OC_BROADCAST;
    if (!picks) return {each.lowest, each.highest};
    return {std::max(each.lowest, std::min(a_low, b_low)),
            std::min(each.highest, std::max(a_high, b_high))};
  };
  std::pair<double, double> sum{0, 0};
  for (const auto& [monomial, coefficient] : polynomial(a)) {
    auto low = static_cast<double>(coefficient);
    double high = low;
    for (const int index : monomial) {
      const auto [least, most] = of_atom(atom(index));
      const std::array products{low * least, low * most, high * least, high * most};
      low = std::ranges::min(products);
      high = std::ranges::max(products);
    }
    sum = {sum.first + low, sum.second + high};
  }
  return sum;
}

// TensorFlow holds every shape in int32. A plain size stays the symbol that it is, so that patterns
// still compare it, and the code refuses an axis that is too long for that.
Dim DimTable::to_int32(Dim a) {
  if (is_real(a)) return {};
  if (lowest(a) >= INT32_MIN && highest(a) <= INT32_MAX) return a;
  const auto [low, high] = range_for_int32_sizes(a);
  if (!(low >= INT32_MIN && high <= INT32_MAX)) return make_atom(OC_TO_INT32, a, Dim::of(0));
  for (const int symbol : symbols(a)) {
    atom(symbol).fits_int32 = true;
  }
  return a;
}

Dim DimTable::unrounded(Dim a) {
  const auto of_atom = [&](int index) {
    const Atom& each = atom(index);
    if (each.operation == Atom::symbol) return intern({{{index}, 1}});
    const Dim inner = apply(OC_UNROUNDED, each.a);
    switch (each.operation) {
      case OC_TO_INT32:
      case OC_TO_FLOAT32:
      case OC_TO_FLOAT64:
        return inner;
      default:
        return apply(each.operation, inner, apply(OC_UNROUNDED, each.b));
    }
  };
  if (const std::optional<int> index = as_atom(a)) return of_atom(*index);
  Dim sum = Dim::of(0);
  for (const auto& [monomial, coefficient] : polynomial(a)) {
    Dim term = Dim::of(coefficient);
    for (const int index : monomial) {
      term = apply(OC_MULTIPLY, term, of_atom(index));
    }
    sum = apply(OC_ADD, sum, term);
  }
  return sum;
}

}  // namespace onnxconv::core
