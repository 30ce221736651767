#include "core/ir/formulas.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/error.hpp"
#include "core/ir/term_printer.hpp"

namespace onnxconv::core {

using Kind = Term::Kind;

const Term* as_formula(TermTable& table, const Term* term) {
  const bool is_one =
      term->kind == Kind::operation || term->kind == Kind::operand || term->kind == Kind::literal;
  return is_one ? term : table.add({.kind = Kind::operation, .parts = {term}});
}

const Term* substitute(TermTable& table, const Term& formula, const Terms& arguments) {
  std::unordered_map<const Term*, const Term*> results;
  for (const Term* term : distinct_terms(formula)) {
    if (term->kind == Kind::operand) {
      if (term->number >= arguments.size()) refuse("a formula has no operand ${}", term->number);
      results[term] = as_formula(table, arguments[term->number]);
      continue;
    }
    Term copy = *term;
    for (const Term*& part : copy.parts) {
      part = results.at(part);
    }
    results[term] = table.add(std::move(copy));
  }
  return results.at(&formula);
}

std::vector<size_t> operands_of(const Term& formula) {
  std::vector<size_t> numbers;
  for (const Term* term : distinct_terms(formula)) {
    if (term->kind == Kind::operand) numbers.push_back(term->number);
  }
  return numbers;
}

size_t count_operations(const Term& formula) {
  return static_cast<size_t>(
      std::ranges::count(distinct_terms(formula), Kind::operation, &Term::kind));
}

std::optional<std::string> print_flat(const Term& formula) {
  constexpr size_t most_terms = 1000;
  std::unordered_map<const Term*, size_t> sizes;
  for (const Term* term : distinct_terms(formula)) {
    size_t size = 1;
    for (const Term* part : term->parts) {
      size += sizes.at(part);
    }
    if (size > most_terms) return std::nullopt;
    sizes[term] = size;
  }
  return print_term(formula);
}

}  // namespace onnxconv::core
