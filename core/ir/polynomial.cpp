#include "core/ir/polynomial.hpp"

#include <algorithm>
#include <iterator>

namespace onnxconv::core {
namespace {

constexpr size_t max_terms = 64;

void add_term(Polynomial& sum, const Monomial& monomial, int64_t coefficient) {
  int64_t& total = sum[monomial];
  if (__builtin_add_overflow(total, coefficient, &total) || sum.size() > max_terms) {
    throw TooComplex();
  }
  if (total == 0) sum.erase(monomial);
}

}  // namespace

bool MonomialOrder::operator()(const Monomial& a, const Monomial& b) const {
  if (a.size() != b.size()) return a.size() < b.size();
  return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
}

Polynomial constant_polynomial(int64_t value) {
  return value == 0 ? Polynomial() : Polynomial{{Monomial(), value}};
}

int64_t constant_term(const Polynomial& a) {
  return !a.empty() && a.begin()->first.empty() ? a.begin()->second : 0;
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [monomial, coefficient] : b) {
    add_term(a, monomial, coefficient);
  }
  return a;
}

Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * -1; }

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [left, left_coefficient] : a) {
    for (const auto& [right, right_coefficient] : b) {
      Monomial monomial;
      std::ranges::merge(left, right, std::back_inserter(monomial));
      int64_t coefficient = 0;
      if (__builtin_mul_overflow(left_coefficient, right_coefficient, &coefficient)) {
        throw TooComplex();
      }
      add_term(product, monomial, coefficient);
    }
  }
  return product;
}

Polynomial operator*(const Polynomial& a, int64_t factor) {
  return a * constant_polynomial(factor);
}

std::optional<Polynomial> divide_exactly(Polynomial a, const Polynomial& b) {
  if (b.empty()) return std::nullopt;
  const auto& [divisor, divisor_coefficient] = *b.rbegin();
  Polynomial quotient;
  while (!a.empty()) {
    const auto& [leading, coefficient] = *a.rbegin();
    if (coefficient == INT64_MIN) throw TooComplex();
    if (coefficient % divisor_coefficient != 0 || !std::ranges::includes(leading, divisor)) {
      return std::nullopt;
    }
    Monomial rest;
    std::ranges::set_difference(leading, divisor, std::back_inserter(rest));
    const Polynomial term{{rest, coefficient / divisor_coefficient}};
    quotient = quotient + term;
    a = a - term * b;
  }
  return quotient;
}

Polynomial substitute(const Polynomial& a, int atom, const Polynomial& replacement) {
  Polynomial result;
  for (const auto& [monomial, coefficient] : a) {
    Monomial others = monomial;
    const size_t power = std::erase(others, atom);
    Polynomial term{{others, coefficient}};
    for (size_t i = 0; i < power; ++i) {
      term = term * replacement;
    }
    result = result + term;
  }
  return result;
}

}  // namespace onnxconv::core
