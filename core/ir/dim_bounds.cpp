// Proofs about dims, from the fact that no symbol is negative. They decide comparisons, and show
// for instance that cropping a padded size gives the size back.
#include <algorithm>
#include <array>
#include <cmath>

#include "core/ir/dims.hpp"

namespace onnxconv::core {

double DimTable::lowest_by_terms(const Polynomial& polynomial) const {
  double sum = 0;
  for (const auto& [monomial, coefficient] : polynomial) {
    auto low = static_cast<double>(coefficient);
    double high = low;
    for (const int index : monomial) {
      const Atom& factor = atom(index);
      const auto [least, most] = std::ranges::minmax(std::array{
          low * factor.lowest, low * factor.highest, high * factor.lowest, high * factor.highest});
      low = least;
      high = most;
    }
    sum += low;
  }
  return std::isnan(sum) ? -HUGE_VAL : sum;
}

// Replaces one atom by what it stands for, which lets terms cancel.
double DimTable::lowest_by_cases(const Polynomial& polynomial, int atom_index, int depth) const {
  const Atom& chosen = atom(atom_index);
  const auto with = [&](Dim replacement) {
    return lowest(substitute(polynomial, atom_index, this->polynomial(replacement)), depth - 1);
  };
  // The atom's coefficient, if it occurs only on its own.
  const Polynomial rest = substitute(polynomial, atom_index, {});
  const Polynomial own = polynomial - rest;
  const int64_t factor =
      own.size() == 1 && own.begin()->first.size() == 1 ? own.begin()->second : 0;

  switch (chosen.operation) {
    case OC_EQUAL:
    case OC_LESS:
      return std::min(with(Dim::of(0)), with(Dim::of(1)));
    case OC_MIN:
    case OC_MAX:
    case OC_BROADCAST: {
      const bool both_bound =
          (chosen.operation == OC_MIN && factor < 0) || (chosen.operation == OC_MAX && factor > 0);
      return both_bound ? std::max(with(chosen.a), with(chosen.b))
                        : std::min(with(chosen.a), with(chosen.b));
    }
    case OC_FLOOR_DIV: {
      if (factor == 0 || !chosen.b.is_constant()) return -HUGE_VAL;
      // divisor * floor(a / divisor) is a, less a remainder below the divisor.
      const auto divisor = static_cast<double>(chosen.b.constant);
      const Polynomial scaled = rest * chosen.b.constant + this->polynomial(chosen.a) * factor;
      const double remainder = static_cast<double>(std::max<int64_t>(factor, 0)) * (divisor - 1);
      return std::ceil((lowest(scaled, depth - 1) - remainder) / divisor);
    }
    default:
      return -HUGE_VAL;
  }
}

double DimTable::lowest(const Polynomial& polynomial, int depth) const {
  const double plain = lowest_by_terms(polynomial);
  int newest = -1;
  for (const auto& [monomial, coefficient] : polynomial) {
    for (const int index : monomial) {
      if (atom(index).operation != Atom::symbol) newest = std::max(newest, index);
    }
  }
  if (plain > 0 || depth == 0 || newest < 0) return plain;
  try {
    return std::max(plain, lowest_by_cases(polynomial, newest, depth));
  } catch (const TooComplex&) {
    return plain;
  }
}

double DimTable::highest(Dim dim) const {
  return dim.is_constant() ? static_cast<double>(dim.constant) : -lowest(polynomial(dim) * -1);
}

// Whether a >= b + margin is certain.
bool DimTable::exceeds(Dim a, Dim b, int margin) const {
  if (lowest(a) - highest(b) >= margin) return true;
  // Such a constant, an open end of a slice for instance, would overflow below.
  const auto huge = [](Dim dim) { return std::abs(static_cast<double>(dim.constant)) > 0x1p52; };
  return !huge(a) && !huge(b) && lowest(polynomial(a) - polynomial(b)) >= margin;
}

void DimTable::set_bounds(Atom& atom) const {
  const double a_low = lowest(atom.a);
  const double a_high = highest(atom.a);
  const double b_low = lowest(atom.b);
  const double b_high = highest(atom.b);
  const auto set = [&](double low, double high) {
    atom.lowest = low;
    atom.highest = high;
  };
  const double magnitude = std::max(-a_low, a_high);
  if (atom.operation == OC_EQUAL || atom.operation == OC_LESS) {
    set(0, 1);
  } else if (atom.operation == OC_MIN) {
    set(std::min(a_low, b_low), std::min(a_high, b_high));
  } else if (atom.operation == OC_MAX) {
    set(std::max(a_low, b_low), std::max(a_high, b_high));
  } else if (atom.operation == OC_BROADCAST) {
    set(std::min(a_low, b_low), std::max(a_high, b_high));
  } else if (atom.operation == OC_FLOOR_DIV && atom.b.is_constant()) {
    set(std::floor(a_low / b_low), std::floor(a_high / b_low));
  } else if (atom.operation == OC_TRUNCATED_DIV && atom.b.is_constant() && b_low > 0) {
    set(std::trunc(a_low / b_low), std::trunc(a_high / b_low));
  } else if (atom.operation == OC_TO_INT32) {
    set(INT32_MIN, INT32_MAX);
  } else if (atom.operation == OC_TO_FLOAT32) {
    // Rounding keeps the order of numbers.
    const auto rounded = [](double bound) {
      return std::abs(bound) < 0x1p127 ? double{static_cast<float>(bound)} : 2 * bound;
    };
    set(rounded(a_low), rounded(a_high));
  } else if (atom.operation == OC_TO_FLOAT64 || atom.operation == OC_FLOOR ||
             atom.operation == OC_CEIL || atom.operation == OC_TRUNCATE) {
    set(std::floor(a_low), std::ceil(a_high));
  } else {
    set(a_low >= 0 && b_low >= 0 ? 0 : -magnitude, magnitude);
  }
}

}  // namespace onnxconv::core
