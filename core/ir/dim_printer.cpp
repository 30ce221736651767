#include "core/ir/dim_printer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace onnxconv::core {
namespace {

std::string print_monomial(const DimTable& table, const Monomial& monomial, int64_t magnitude,
                           const AtomNames& names) {
  std::vector<std::string> factors;
  if (magnitude != 1 || monomial.empty()) factors.push_back(std::to_string(magnitude));
  const bool alone = factors.size() + monomial.size() == 1;
  for (const int index : monomial) {
    std::string text = names ? names(index) : "";
    if (text.empty()) text = print_atom(table, index, names);
    factors.push_back(alone ? text : parenthesized(text));
  }
  return fmt::format("{}", fmt::join(factors, " * "));
}

std::string spell_comparison(const Atom& atom, const std::string& a, const std::string& b) {
  return fmt::format("{} {} {}", a, atom.operation == OC_EQUAL ? "==" : "<", b);
}

}  // namespace

std::string parenthesized(const std::string& expression) {
  int depth = 0;
  for (const char c : expression) {
    depth += static_cast<int>(c == '(' || c == '{') - static_cast<int>(c == ')' || c == '}');
    if (depth == 0 && (c == ' ' || c == '-')) return "(" + expression + ")";
  }
  return expression;
}

std::string print_atom(const DimTable& table, int index, const AtomNames& names) {
  const Atom& atom = table.atom(index);
  if (atom.operation == Atom::symbol) {
    return atom.name.empty() ? fmt::format("n{}", index) : atom.name;
  }
  const std::string a = print_dim(table, atom.a, names);
  const std::string b = print_dim(table, atom.b, names);
  switch (atom.operation) {
    case OC_FLOOR_DIV:
      if (atom.b.is_constant() && table.lowest(atom.a) >= 0) return parenthesized(a) + " / " + b;
      return fmt::format("floor_div({}, {})", a, b);
    case OC_TRUNCATED_DIV:
      return fmt::format("truncated_div({}, {})", a, b);
    case OC_MIN:
      return fmt::format("min_dim({}, {})", a, b);
    case OC_MAX:
      return fmt::format("max_dim({}, {})", a, b);
    case OC_BROADCAST:
      return fmt::format("broadcast_dim({}, {})", a, b);
    case OC_EQUAL:
    case OC_LESS:
      return fmt::format("int64_t{{{}}}", spell_comparison(atom, a, b));
    case OC_FLOOR:
      return fmt::format("floor_dim({})", a);
    case OC_CEIL:
      return fmt::format("ceil_dim({})", a);
    case OC_TRUNCATE:
      return fmt::format("truncated_dim({})", a);
    case OC_TO_INT32:
      return fmt::format("wrap_to_int32({})", a);
    case OC_TO_FLOAT32:
      return fmt::format("{}({})", table.is_real(atom.a) ? "static_cast<float>" : "round_to_float",
                         a);
    case OC_TO_FLOAT64:
      return fmt::format("round_to_double({})", a);
    default:
      return fmt::format("dim_ratio({}, {})", a, b);
  }
}

std::string print_comparison(const DimTable& table, int index, const AtomNames& names) {
  const Atom& atom = table.atom(index);
  const std::string a = print_dim(table, atom.a, names);
  return spell_comparison(atom, a, print_dim(table, atom.b, names));
}

std::string print_dim(const DimTable& table, Dim dim, const AtomNames& names) {
  if (!dim.known()) return "?";
  if (dim.is_constant()) {
    return dim.constant == INT64_MIN   ? "INT64_MIN"
           : dim.constant == INT64_MAX ? "INT64_MAX"
                                       : std::to_string(dim.constant);
  }
  const Polynomial polynomial = table.polynomial(dim);
  std::vector<std::pair<Monomial, int64_t>> terms(polynomial.begin(), polynomial.end());
  std::ranges::stable_partition(terms, [](const auto& term) { return !term.first.empty(); });
  std::ranges::stable_partition(terms, [](const auto& term) { return term.second > 0; });
  std::string text;
  for (const auto& [monomial, coefficient] : terms) {
    const std::string term = print_monomial(table, monomial, std::abs(coefficient), names);
    if (text.empty()) {
      text = coefficient < 0 ? "-" + parenthesized(term) : term;
    } else {
      text += (coefficient < 0 ? " - " : " + ") + term;
    }
  }
  return text;
}

std::string print_dims(const DimTable& table, const std::vector<Dim>& dims) {
  std::vector<std::string> texts;
  for (const Dim dim : dims) {
    texts.push_back(print_dim(table, dim));
  }
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

}  // namespace onnxconv::core
