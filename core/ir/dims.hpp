// Symbolic dims. Each is interned in a canonical form, so that equal dims compare equal.
#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/ir/polynomial.hpp"
#include "onnxconv/abi.h"

namespace onnxconv::core {

struct Value;

/// An integer, an interned expression, or unknown. It has the layout of oc_dim.
struct Dim {
  int64_t constant = 0;
  int64_t expression = OC_DIM_UNKNOWN;

  static Dim of(int64_t constant) { return {constant, OC_DIM_CONSTANT}; }
  bool known() const { return expression != OC_DIM_UNKNOWN; }
  bool is_constant() const { return expression == OC_DIM_CONSTANT; }
  auto operator<=>(const Dim&) const = default;
};

/// What polynomials are made of: a symbol, or an operation that is not a sum or a product.
struct Atom {
  static constexpr int32_t symbol = -1;

  int32_t operation = symbol;
  Dim a{};
  Dim b{};
  double lowest = 0;
  double highest = 0;
  int size = 1;  // of its expression, written out

  // A symbol is the size of one axis of one value. Only an input's symbols have names.
  std::string name{};
  Value* source = nullptr;
  int axis = 0;
  /// Whether the model takes the symbol for an int32, so that the code must refuse a larger one.
  bool fits_int32 = false;
};

class DimTable {
 public:
  Dim new_symbol(std::string name, Value* source, int axis);
  /// One of the ABI's operations. What cannot be expressed is unknown.
  Dim apply(int32_t operation, Dim a, Dim b = Dim::of(0));

  const Atom& atom(int index) const { return atoms_[static_cast<size_t>(index)]; }
  Atom& atom(int index) { return atoms_[static_cast<size_t>(index)]; }
  Polynomial polynomial(Dim dim) const;
  /// The atom that a dim is, with no factor and nothing added.
  std::optional<int> as_atom(Dim dim) const;
  /// The atoms of the symbols in a dim, sorted.
  const std::vector<int>& symbols(Dim dim) const;
  /// The atoms that the one at `index` is made of.
  std::vector<int> operands(int index) const;
  /// The symbols that it rests on, sorted.
  std::vector<int> symbols_of(int index) const;
  /// The dim, or unknown if it rests on more than the inputs' named dims, and so tells a user
  /// nothing.
  Dim if_named(Dim dim) const;
  /// A number that the dim is never below.
  double lowest(Dim dim) const { return lowest(polynomial(dim)); }
  /// Whether it is a ratio, rounded or not, and so no integer.
  bool is_real(Dim dim) const;
  bool is_real(const Atom& atom) const {
    return atom.operation == OC_RATIO || (atom.operation == OC_TO_FLOAT32 && is_real(atom.a));
  }

 private:
  struct Expression {
    Polynomial polynomial;
    std::vector<int> symbols;
    int size;
  };

  Dim compute(int32_t operation, Dim a, Dim b);
  Dim intern(const Polynomial& polynomial);
  Dim make_atom(int32_t operation, Dim a, Dim b);
  const Atom* operation_of(Dim dim, int32_t operation) const;
  int size(Dim dim) const;

  Polynomial join_halves(const Polynomial& sum);
  Dim floor_div(Dim a, Dim b);
  Dim floor_div_by_constant(const Polynomial& a, int64_t divisor);
  Dim broadcast(Dim a, Dim b);
  bool absorbs(Dim a, Dim b) const;

  // In dim_rounding.cpp.
  Dim round_ratio(int32_t rounding, Dim a);
  Dim to_int32(Dim a);
  Dim to_float(int32_t operation, Dim a);
  Dim unrounded(Dim a);
  bool is_float(int32_t operation, Dim a) const;
  bool is_within(Dim a, double magnitude) const;
  std::pair<double, double> range_for_int32_sizes(Dim a) const;

  // In dim_bounds.cpp.
  double lowest(const Polynomial& polynomial, int depth = 4) const;
  double lowest_by_terms(const Polynomial& polynomial) const;
  double lowest_by_cases(const Polynomial& polynomial, int atom_index, int depth) const;
  double highest(Dim dim) const;
  bool exceeds(Dim a, Dim b, int margin) const;
  void set_bounds(Atom& atom) const;

  std::deque<Atom> atoms_;
  std::deque<Expression> expressions_;
  std::map<Polynomial, int64_t> expression_numbers_;
  std::map<std::tuple<int32_t, Dim, Dim>, Dim> results_;
  std::map<std::tuple<int32_t, Dim, Dim>, int> atom_numbers_;
};

}  // namespace onnxconv::core
