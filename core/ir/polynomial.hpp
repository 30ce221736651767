// Polynomials with integer coefficients over numbered atoms: the canonical form of a dim.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace onnxconv::core {

/// The atoms that a term multiplies, sorted. The constant term has none.
using Monomial = std::vector<int>;

/// By degree and then by newest atom, which multiplication preserves, as long division needs.
struct MonomialOrder {
  bool operator()(const Monomial& a, const Monomial& b) const;
};

/// Coefficients by monomial, none of them zero.
using Polynomial = std::map<Monomial, int64_t, MonomialOrder>;

/// Thrown when a coefficient overflows or an expression grows past its limit.
struct TooComplex {};

Polynomial constant_polynomial(int64_t value);
int64_t constant_term(const Polynomial& a);
Polynomial operator+(Polynomial a, const Polynomial& b);
Polynomial operator-(const Polynomial& a, const Polynomial& b);
Polynomial operator*(const Polynomial& a, const Polynomial& b);
Polynomial operator*(const Polynomial& a, int64_t factor);

/// a / b, if nothing remains.
std::optional<Polynomial> divide_exactly(Polynomial a, const Polynomial& b);
/// `a` with `replacement` in place of an atom.
Polynomial substitute(const Polynomial& a, int atom, const Polynomial& replacement);

}  // namespace onnxconv::core
