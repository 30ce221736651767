// The host functions with which a plugin builds calls and formulas, and reads those of others.
#include <fmt/ranges.h>

#include <span>

#include "core/error.hpp"
#include "core/host/registry.hpp"
#include "core/host/session.hpp"
#include "core/ir/formulas.hpp"

namespace onnxconv::core {
namespace {

using Kind = Term::Kind;

// Its parameters are named by letters.
constexpr size_t most_parameters = 26;

const Term* make_function(TermTable& table, const Term* body, size_t arity) {
  expect(arity <= most_parameters, "a function object has too many parameters");
  for (const size_t operand : operands_of(*body)) {
    if (operand >= arity) refuse("a formula has no operand ${}", operand);
  }
  return table.add({.kind = Kind::function, .parts = {as_formula(table, body)}, .number = arity});
}

const Term* make_term(TermTable& table, int32_t term, const Terms& parts) {
  if (term == OC_TERM_LIST) return table.add({.kind = Kind::list, .parts = parts});
  expect(!parts.empty(), "a plugin composed code of no parts");
  const Term* first = parts.front();
  const Terms rest(parts.begin() + 1, parts.end());
  const auto add = [&](bool fits, Term result) {
    expect(fits, "a plugin composed code of the wrong parts");
    return table.add(std::move(result));
  };
  const bool is_named = first->kind == Kind::text;
  switch (term) {
    case OC_TERM_CALL:
      return table.call(first, rest);
    case OC_TERM_OPTION:
      return add(is_named && rest.size() == 1, {Kind::option, first->text, rest});
    case OC_TERM_IMPLIED:
      return add(is_named && rest.size() == 1, {Kind::implied, first->text, rest});
    case OC_TERM_ITEM:
      return add(rest.empty(), {.kind = Kind::item, .parts = parts});
    case OC_TERM_NUMBER:
      return add(is_named && rest.empty(), {Kind::literal, first->text});
    case OC_TERM_OPERATOR:
      return add(is_named && !rest.empty(),
                 {rest.size() == 1 ? Kind::prefix : Kind::infix, first->text, rest});
    case OC_TERM_FORMULA:
      return as_formula(table, first);
    case OC_TERM_SUBSTITUTED:
      return substitute(table, *as_formula(table, first), rest);
    case OC_TERM_FUNCTION:
      return make_function(table, first, rest.size());
    default:
      refuse("a plugin composed a kind of code that this onnxconv does not know");
  }
}

oc_text compose(Session& session, int32_t term, const oc_text* pieces, size_t count) {
  TermTable& table = session.model.terms;
  Terms parts;
  for (const oc_text piece : std::span(pieces, count)) {
    parts.push_back(table.read(to_view(piece)));
  }
  return session.keep_text(TermTable::piece(*make_term(table, term, parts)));
}

void set_expression(Session& session, oc_text text) {
  TermTable& table = session.model.terms;
  session.formula = text.size == 0 ? nullptr : as_formula(table, table.read(to_view(text)));
}

template <class Spell>
oc_expression formula_of(Session& session, oc_node* handle, const Spell& spell) {
  Node& node = from_handle(handle);
  if (node.implementation == nullptr || node.implementation->functions.expression == nullptr) {
    return {};
  }
  Session inner{session.model, node};
  inner.call(node.implementation->functions.expression, node.config.get());
  if (inner.formula == nullptr) return {};
  std::vector<std::string> kernels;
  for (const std::string& file : inner.needed_kernels()) {
    kernels.push_back(std::string(settled_kernel) + file);
  }
  return {session.keep_text(spell(*inner.formula)),
          session.keep_text(fmt::format("{}", fmt::join(kernels, " ")))};
}

oc_expression formula(Session& session, oc_node* node) {
  return formula_of(session, node, TermTable::piece);
}

oc_expression expression(Session& session, oc_node* node) {
  return formula_of(session, node, [](const Term& term) { return print_flat(term).value_or(""); });
}

void formula_info(Session& session, oc_text piece, oc_formula_info* info) {
  TermTable& table = session.model.terms;
  const Term& formula = *as_formula(table, table.read(to_view(piece)));
  const auto [known, is_new] = session.formula_infos.try_emplace(&formula);
  if (is_new) {
    const std::vector<size_t> operands = operands_of(formula);
    known->second = {0, count_operations(formula), operands.size(), session.keep(operands)};
  }
  fill(info, known->second);
}

}  // namespace

void add_composing_functions(oc_host& host) {
  host.compose = guarded<compose>;
  host.set_expression = guarded<set_expression>;
  host.formula = guarded<formula>;
  host.expression = guarded<expression>;
  host.formula_info = guarded<formula_info>;
}

}  // namespace onnxconv::core
