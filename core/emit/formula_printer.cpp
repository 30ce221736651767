#include "core/emit/formula_printer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/emit/layout.hpp"
#include "core/ir/formulas.hpp"
#include "core/ir/term_printer.hpp"

namespace onnxconv::core {
namespace {

using Kind = Term::Kind;

// These decide how a formula reads, and never what is computed together.
constexpr size_t widest_inline = 56;
constexpr size_t widest_part = 40;

std::string parameter_name(const Term& function, size_t number) {
  return function.number == 1 ? "x" : std::string(1, static_cast<char>('a' + number));
}

std::string print_head(const Term& function) {
  std::vector<std::string> parameters(function.number, "auto");
  for (const size_t number : operands_of(function)) {
    parameters[number] += " " + parameter_name(function, number);
  }
  return fmt::format("[]({})", fmt::join(parameters, ", "));
}

// `f`, of a function that is `f(a, b)`.
const Term* sole_callee(const Term& function) {
  const Term& body = *function.parts.front();
  if (body.kind != Kind::operation || body.parts.front()->kind != Kind::call) return nullptr;
  const Terms& parts = body.parts.front()->parts;
  if (parts.size() != function.number + 1 || !operands_of(*parts.front()).empty()) return nullptr;
  for (size_t i = 1; i < parts.size(); ++i) {
    if (parts[i]->kind != Kind::operand || parts[i]->number != i - 1) return nullptr;
  }
  return parts.front();
}

// How often each operation would be written if none had a name but those that it lies in.
std::unordered_map<const Term*, int> count_uses(const Term& function) {
  std::unordered_map<const Term*, int> uses{{&function, 1}};
  const Terms terms = distinct_terms(function);
  for (auto term = terms.rbegin(); term != terms.rend(); ++term) {
    const int times = (*term)->kind == Kind::operation ? 1 : uses[*term];
    for (const Term* part : (*term)->parts) {
      uses[part] += times;
    }
  }
  std::erase_if(uses, [](const auto& entry) { return entry.first->kind != Kind::operation; });
  return uses;
}

std::string word_for(const Term& operation) {
  static const std::map<std::string, std::string> words{
      {"+", "sum"}, {"-", "difference"}, {"*", "product"}, {"/", "quotient"}};
  const Term& term = *operation.parts.front();
  if (term.kind == Kind::infix && words.contains(term.text)) return words.at(term.text);
  const std::string_view callee = term.callee();
  return callee.empty() ? "value" : snake_case(callee.substr(callee.rfind(':') + 1)) + "_out";
}

using Variables = std::unordered_map<const Term*, std::string>;

std::string print_part(const Term& function, const Term& part, const Variables& variables = {}) {
  return print_term(part, [&](const Term& term) -> std::optional<std::string> {
    if (term.kind == Kind::operand) return parameter_name(function, term.number);
    const auto found = variables.find(&term);
    return found != variables.end() ? std::optional(found->second) : std::nullopt;
  });
}

}  // namespace

std::optional<std::string> print_inline_function(const Term& function) {
  if (const Term* callee = sole_callee(function)) return print_term(*callee);
  if (std::ranges::any_of(count_uses(function), [](auto entry) { return entry.second > 1; })) {
    return std::nullopt;
  }
  const std::string body = print_part(function, *function.parts.front());
  if (body.size() > widest_inline) return std::nullopt;
  return fmt::format("{} {{ return {}; }}", print_head(function), body);
}

std::string formula_word(const Term& function) {
  const Term& body = *function.parts.front();
  const std::string word = body.kind == Kind::operation ? word_for(body) : "value";
  return word.substr(0, word.rfind("_out"));
}

std::string formula_name(const Term& function) {
  Terms calls = distinct_terms(function);
  std::erase_if(calls, [](const Term* term) { return term->callee().empty(); });
  if (calls.size() != 1) return "formula";
  const std::string_view callee = calls.front()->callee();
  const std::string name = snake_case(callee.substr(callee.rfind(':') + 1));
  return count_operations(function) > 1 && function.parts.front()->parts.front() != calls.front()
             ? "scaled_" + name
             : name + "_formula";
}

std::string operand_word(const Term& function, size_t operand) {
  const auto is_it = [&](const Term* part) {
    return part->kind == Kind::operand && part->number == operand;
  };
  for (const Term* term : distinct_terms(function)) {
    if (term->kind != Kind::infix || std::ranges::none_of(term->parts, is_it)) continue;
    if (term->text == "*") return "scale";
    if (term->text == "+") return "shift";
  }
  return "";
}

std::string print_named_function(const Term& function, const std::string& name,
                                 const Identifiers& outer) {
  const Term& body = *function.parts.front();
  const std::unordered_map<const Term*, int> uses = count_uses(function);
  Identifiers scope(&outer);
  Variables variables;
  std::string text =
      lay_out(0, fmt::format("constexpr auto {} = {} {{", name, print_head(function)));
  for (const Term* term : distinct_terms(body)) {
    if (term->kind != Kind::operation || term == &body) continue;
    const std::string part = print_part(function, *term, variables);
    if (uses.at(term) == 1 && part.size() <= widest_part) continue;
    const std::string& variable = variables[term] = scope.take(word_for(*term));
    text += lay_out(1, fmt::format("const auto {} = {};", variable, part));
  }
  return text + lay_out(1, fmt::format("return {};", print_part(function, body, variables))) +
         "};\n\n";
}

}  // namespace onnxconv::core
