#include "core/ir/dims.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/error.hpp"
#include "onnxconv/runtime/shape.hpp"

namespace onnxconv::core {
namespace {

// Bounds every recursion over an expression, and the length of its code.
constexpr int max_size = 200;
// Bounds are doubles, which hold coefficients up to here exactly.
constexpr int64_t max_coefficient = int64_t{1} << 52;

constexpr Dim zero{0, OC_DIM_CONSTANT};
constexpr Dim one{1, OC_DIM_CONSTANT};

Dim on_constants(int32_t operation, int64_t a, int64_t b) {
  int64_t result = 0;
  const bool divisible = b != 0 && (a != INT64_MIN || b != -1);
  switch (operation) {
    case OC_ADD:
      return __builtin_add_overflow(a, b, &result) ? Dim() : Dim::of(result);
    case OC_MULTIPLY:
      return __builtin_mul_overflow(a, b, &result) ? Dim() : Dim::of(result);
    case OC_FLOOR_DIV:
      return divisible ? Dim::of(onnxconv::floor_div(a, b)) : Dim();
    case OC_TRUNCATED_DIV:
      return divisible ? Dim::of(a / b) : Dim();
    case OC_RATIO:
      return divisible && a % b == 0 ? Dim::of(a / b) : Dim();
    case OC_MIN:
      return Dim::of(std::min(a, b));
    case OC_MAX:
      return Dim::of(std::max(a, b));
    case OC_BROADCAST:
      return Dim::of(a == 1 ? b : a);
    case OC_EQUAL:
      return a == b ? one : zero;
    case OC_LESS:
      return a < b ? one : zero;
    case OC_TO_INT32:
      return Dim::of(wrap_to_int32(a));
    case OC_TO_FLOAT32:
      return a > max_coefficient || a < -max_coefficient ? Dim() : Dim::of(round_to_float(a));
    case OC_TO_FLOAT64:
      return a > max_coefficient || a < -max_coefficient ? Dim() : Dim::of(a);
    default:
      return Dim::of(a);
  }
}

}  // namespace

Dim DimTable::new_symbol(std::string name, Value* source, int axis) {
  // The runtime refuses larger tensors.
  atoms_.push_back({.highest = 0x1p48, .name = std::move(name), .source = source, .axis = axis});
  return intern({{{static_cast<int>(atoms_.size()) - 1}, 1}});
}

Polynomial DimTable::polynomial(Dim dim) const {
  expect(dim.known(), "an unknown dim has no expression");
  if (dim.is_constant()) return constant_polynomial(dim.constant);
  return expressions_.at(static_cast<size_t>(dim.expression - 1)).polynomial;
}

std::optional<int> DimTable::as_atom(Dim dim) const {
  if (dim.expression <= 0) return std::nullopt;
  const Polynomial& terms = expressions_.at(static_cast<size_t>(dim.expression - 1)).polynomial;
  const auto& [monomial, coefficient] = *terms.begin();
  if (terms.size() != 1 || monomial.size() != 1 || coefficient != 1) return std::nullopt;
  return monomial.front();
}

const std::vector<int>& DimTable::symbols(Dim dim) const {
  static const std::vector<int> none;
  if (dim.expression <= 0) return none;
  return expressions_.at(static_cast<size_t>(dim.expression - 1)).symbols;
}

std::vector<int> DimTable::operands(int index) const {
  std::vector<int> found;
  for (const Dim side : {atom(index).a, atom(index).b}) {
    for (const auto& [monomial, coefficient] : side.known() ? polynomial(side) : Polynomial()) {
      found.insert(found.end(), monomial.begin(), monomial.end());
    }
  }
  return found;
}

std::vector<int> DimTable::symbols_of(int index) const {
  const Atom& given = atom(index);
  if (given.operation == Atom::symbol) return {index};
  std::vector<int> found;
  std::ranges::set_union(symbols(given.a), symbols(given.b), std::back_inserter(found));
  return found;
}

Dim DimTable::if_named(Dim dim) const {
  const auto is_nameless = [&](int symbol) { return atom(symbol).name.empty(); };
  return std::ranges::any_of(symbols(dim), is_nameless) ? Dim() : dim;
}

int DimTable::size(Dim dim) const {
  return dim.expression <= 0 ? 1 : expressions_[static_cast<size_t>(dim.expression - 1)].size;
}

const Atom* DimTable::operation_of(Dim dim, int32_t operation) const {
  const std::optional<int> index = as_atom(dim);
  return index && atom(*index).operation == operation ? &atom(*index) : nullptr;
}

Dim DimTable::intern(const Polynomial& polynomial) {
  if (polynomial.empty() || polynomial.rbegin()->first.empty()) {
    return Dim::of(constant_term(polynomial));
  }
  if (const auto found = expression_numbers_.find(polynomial); found != expression_numbers_.end()) {
    return {0, found->second};
  }
  std::set<int> found_symbols;
  int total = 0;
  for (const auto& [monomial, coefficient] : polynomial) {
    if (coefficient > max_coefficient || coefficient < -max_coefficient) throw TooComplex();
    for (const int index : monomial) {
      const Atom& factor = atom(index);
      total += factor.size;
      if (factor.operation == Atom::symbol) found_symbols.insert(index);
      found_symbols.insert(symbols(factor.a).begin(), symbols(factor.a).end());
      found_symbols.insert(symbols(factor.b).begin(), symbols(factor.b).end());
    }
  }
  if (total > max_size) throw TooComplex();
  expressions_.push_back({polynomial, {found_symbols.begin(), found_symbols.end()}, total});
  return {0, expression_numbers_[polynomial] = std::ssize(expressions_)};
}

Dim DimTable::make_atom(int32_t operation, Dim a, Dim b) {
  const auto [entry, is_new] =
      atom_numbers_.try_emplace({operation, a, b}, static_cast<int>(atoms_.size()));
  if (is_new) {
    atoms_.push_back({.operation = operation, .a = a, .b = b, .size = 1 + size(a) + size(b)});
    set_bounds(atoms_.back());
  }
  return intern({{{entry->second}, 1}});
}

Dim DimTable::apply(int32_t operation, Dim a, Dim b) {
  if (a.is_constant() && b.is_constant()) return on_constants(operation, a.constant, b.constant);
  const bool commutes = operation == OC_MIN || operation == OC_MAX || operation == OC_BROADCAST ||
                        operation == OC_EQUAL;
  if (commutes && (a.is_constant() || (!b.is_constant() && b < a))) std::swap(a, b);
  if (operation == OC_BROADCAST && b.is_constant()) return b == one ? a : b;
  if (!a.known() || !b.known()) return {};

  const auto [entry, is_new] = results_.try_emplace({operation, a, b});
  try {
    if (is_new) entry->second = compute(operation, a, b);
  } catch (const TooComplex&) {
    return {};
  }
  return entry->second;
}

Dim DimTable::compute(int32_t operation, Dim a, Dim b) {
  if (operation == OC_FLOOR || operation == OC_CEIL || operation == OC_TRUNCATE) {
    return round_ratio(operation, a);
  }
  if (operation == OC_TO_INT32) return to_int32(a);
  if (operation == OC_TO_FLOAT32 || operation == OC_TO_FLOAT64) return to_float(operation, a);
  if (operation == OC_UNROUNDED) return unrounded(a);
  if (is_real(a) || is_real(b)) return {};
  switch (operation) {
    case OC_ADD:
      return intern(join_halves(polynomial(a) + polynomial(b)));
    case OC_MULTIPLY:
      return intern(polynomial(a) * polynomial(b));
    case OC_FLOOR_DIV:
      return floor_div(a, b);
    case OC_TRUNCATED_DIV:
    case OC_RATIO:
      if (b == zero) return {};
      if (const auto exact = divide_exactly(polynomial(a), polynomial(b))) return intern(*exact);
      if (operation != OC_RATIO && lowest(a) >= 0 && lowest(b) >= 0) return floor_div(a, b);
      return make_atom(operation, a, b);
    case OC_MIN:
    case OC_MAX:
      if (exceeds(a, b, 0)) return operation == OC_MIN ? b : a;
      if (exceeds(b, a, 0)) return operation == OC_MIN ? a : b;
      return make_atom(operation, a, b);
    case OC_BROADCAST:
      return broadcast(a, b);
    case OC_EQUAL:
      if (a == b) return one;
      return exceeds(a, b, 1) || exceeds(b, a, 1) ? zero : make_atom(operation, a, b);
    case OC_LESS:
      if (exceeds(b, a, 1)) return one;
      return exceeds(a, b, 0) ? zero : make_atom(operation, a, b);
    default:
      throw std::logic_error("unknown operation on dims");
  }
}

// A number is its half rounded down plus its half rounded up. Using that wherever it saves a term
// turns `n - n / 2` into `(n + 1) / 2`, so that repeated halving stays one division.
Polynomial DimTable::join_halves(const Polynomial& sum) {
  if (sum.size() - static_cast<size_t>(constant_term(sum) != 0) < 2) return sum;
  for (const auto& [monomial, coefficient] : sum) {
    if (monomial.size() != 1) continue;
    const Atom& half = atom(monomial.front());
    if (half.operation != OC_FLOOR_DIV || !half.b.is_constant() || half.b.constant % 2 != 0)
      continue;
    const int64_t divisor = half.b.constant;
    const Polynomial numerator = polynomial(half.a);
    const Dim whole = floor_div_by_constant(numerator, divisor / 2);
    const Dim other = floor_div_by_constant(numerator + constant_polynomial(divisor / 2), divisor);
    Polynomial joined = substitute(sum, monomial.front(), polynomial(whole) - polynomial(other));
    if (joined.size() < sum.size()) return joined;
  }
  return sum;
}

Dim DimTable::floor_div(Dim a, Dim b) {
  if (b == zero) return {};
  if (const auto exact = divide_exactly(polynomial(a), polynomial(b))) return intern(*exact);
  if (!b.is_constant()) return make_atom(OC_FLOOR_DIV, a, b);
  if (b.constant < -max_coefficient || b.constant > max_coefficient) return {};
  return floor_div_by_constant(polynomial(a) * (b.constant < 0 ? -1 : 1), std::abs(b.constant));
}

// Brings the division to one form: whole multiples outside, a positive leading term, no common
// factor, and no division directly inside another.
Dim DimTable::floor_div_by_constant(const Polynomial& a, int64_t divisor) {
  Polynomial whole = constant_polynomial(onnxconv::floor_div(constant_term(a), divisor));
  const int64_t offset = constant_term(a) - constant_term(whole) * divisor;
  Polynomial rest;
  int64_t common = divisor;
  for (const auto& [monomial, coefficient] : a) {
    if (monomial.empty()) continue;
    if (coefficient % divisor == 0) {
      whole[monomial] = coefficient / divisor;
    } else {
      rest[monomial] = coefficient;
      common = std::gcd(common, coefficient);
    }
  }
  if (rest.empty()) return intern(whole);
  if (rest.rbegin()->second < 0) {
    const Polynomial mirrored = constant_polynomial(divisor - 1 - offset) - rest;
    return intern(whole - polynomial(floor_div_by_constant(mirrored, divisor)));
  }
  for (auto& [monomial, coefficient] : rest) {
    coefficient /= common;
  }
  divisor /= common;
  const Polynomial addend = constant_polynomial(offset / common);

  const Atom* inner = operation_of(intern(rest), OC_FLOOR_DIV);
  int64_t both = 0;
  if (inner != nullptr && inner->b.is_constant() &&
      !__builtin_mul_overflow(inner->b.constant, divisor, &both)) {
    const Polynomial merged = polynomial(inner->a) + addend * inner->b.constant;
    return intern(whole + polynomial(floor_div_by_constant(merged, both)));
  }
  const Dim numerator = intern(rest + addend);
  if (lowest(numerator) >= 0 && exceeds(Dim::of(divisor), numerator, 1)) return intern(whole);
  return intern(whole + polynomial(make_atom(OC_FLOOR_DIV, numerator, Dim::of(divisor))));
}

// Whether broadcasting `a` with `b` gives `a`, or fails.
bool DimTable::absorbs(Dim a, Dim b) const {
  if (a == b || lowest(a) > 1) return true;
  if (const Atom* pair = operation_of(b, OC_BROADCAST)) {
    if (absorbs(a, pair->a) && absorbs(a, pair->b)) return true;
  }
  // Here b is 1 whenever a is.
  const Atom* clipped = operation_of(b, OC_MIN);
  if (clipped != nullptr && clipped->a == a && lowest(clipped->b) >= 1) return true;
  const Atom* pair = operation_of(a, OC_BROADCAST);
  return pair != nullptr && (absorbs(pair->a, b) || absorbs(pair->b, b));
}

Dim DimTable::broadcast(Dim a, Dim b) {
  // A size that was rounded is 1 only if it was before.
  if (absorbs(a, b) || apply(OC_UNROUNDED, b) == a) return a;
  return absorbs(b, a) || apply(OC_UNROUNDED, a) == b ? b : make_atom(OC_BROADCAST, a, b);
}

}  // namespace onnxconv::core
