#include "core/emit/program_printer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_set>

#include "core/emit/formula_printer.hpp"
#include "core/emit/layout.hpp"
#include "core/emit/literals.hpp"
#include "core/emit/names.hpp"
#include "core/ir/term_printer.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

constexpr size_t most_parameters = 8;
// A short formula gets a name from this many uses on.
constexpr size_t fewest_uses_for_a_name = 3;

// Keeps free whatever the lines refer to.
void reserve_names(const Lines& lines, std::unordered_set<const Term*>& seen, Identifiers& scope) {
  for (const Line& line : lines) {
    for (const Term* term : line.code != nullptr ? distinct_terms(*line.code) : Terms()) {
      const bool is_code = term->kind == Term::Kind::text || term->kind == Term::Kind::literal;
      if (is_code && seen.insert(term).second) scope.reserve_identifiers(term->text);
    }
  }
}

bool uses_context(const Line& line) {
  bool uses = false;
  line.visit([&](const Term& term) {
    using enum Term::Kind;
    uses = uses || term.kind == context || term.kind == context_member || term.kind == steps;
  });
  return uses;
}

// In PascalCase, but no two identifiers give the same: `Stage1_1` and `Stage11`.
std::string type_name(const std::string& identifier) {
  std::string name = identifier;
  for (size_t i = name.size(); i-- > 0;) {
    if (i > 0 && (name[i - 1] != '_' || is_digit(name[i]))) continue;
    name[i] = static_cast<char>(std::toupper(name[i]));
    if (i > 0) name.erase(--i, 1);
  }
  return name;
}

std::string print_shape(const Line& line) {
  if (!line.shape) return "";
  Words texts;
  for (const AxisText& axis : *line.shape) {
    texts.push_back(axis.text);
  }
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

}  // namespace

struct ProgramPrinter::Scope {
  const Names& names;
  std::set<size_t> carried{};
  std::set<size_t> packed{};
};

ProgramPrinter::ProgramPrinter(const Program& program, const Library& library)
    : program_(program), roles_(program, library) {
  std::unordered_set<const Term*> seen;
  reserve_names(program.load, seen, outer_scope_);
  for (const Function& function : program.functions) {
    if (!function.copies.empty()) reserve_names(function.lines, seen, outer_scope_);
  }
  if (!program.holders.empty()) outer_scope_.reserve_identifiers("hand_over outputs run_model");
  if (!program.device.empty()) outer_scope_.reserve_identifiers("record shaders");
  Names holders;
  for (const size_t holder : program.holders) {
    outer_scope_.reserve(holders[holder] = program.variables[holder].word);
  }
  name_formulas();
  functions_ = name_functions(program, roles_, library, outer_scope_);
  const Naming naming{program, roles_, functions_, locals_};
  for (const Function& function :
       std::span(program.functions).first(program.functions.size() - 1)) {
    if (function.copies.empty()) continue;
    Identifiers scope(&outer_scope_);
    if (!packed_parameters(function).empty()) scope.reserve("in");
    locals_[function.original] = name_variables(naming, function, scope, holders);
  }
  Identifiers scope(&outer_scope_);
  Names given = holders;
  for (const size_t input : program.inputs) {
    const std::string plain = snake_case(program.variables[input].value->name);
    const bool serves = is_identifier(plain) && outer_scope_.is_free(plain);
    given[input] = scope.take(serves ? plain : "input_" + plain);
  }
  const Function& forward = program.functions.back();
  locals_[forward.original] = name_variables(naming, forward, scope, std::move(given));
}

// A long one gets the name of the first module that uses it.
void ProgramPrinter::name_formulas() {
  std::vector<const Lines*> all{&program_.load};
  for (const Function& function : program_.functions) {
    if (!function.copies.empty()) all.push_back(&function.lines);
  }
  struct Use {
    const Term* formula;
    const Line* line;
    bool is_at_load_time;
  };
  std::vector<Use> first_uses;
  std::unordered_map<const Term*, size_t> counts;
  for (const Lines* lines : all) {
    for (const Line& line : *lines) {
      line.visit([&](const Term& term) {
        if (term.kind == Term::Kind::function && ++counts[&term] == 1)
          first_uses.push_back({&term, &line, lines == all.front()});
      });
    }
  }
  for (const auto [formula, line, is_at_load_time] : first_uses) {
    std::optional<std::string> text = print_inline_function(*formula);
    if (!text || (text->starts_with('[') && counts.at(formula) >= fewest_uses_for_a_name)) {
      const Words module = line->path != nullptr ? to_words(*line->path) : Words();
      text = outer_scope_.take(text             ? formula_name(*formula)
                               : module.empty() ? "formula"
                                                : module.back() + "_formula");
      (is_at_load_time ? load_formulas_ : formula_definitions_) +=
          print_named_function(*formula, *text, outer_scope_);
    }
    formulas_.emplace(formula, *text);
  }
}

std::string ProgramPrinter::type_of(size_t index) const {
  const Variable& variable = program_.variables[index];
  if (variable.kind == Kind::holder) return variable.type + "&";
  if (variable.kind == Kind::number) return variable.type;
  return variable.kind == Kind::dim ? "int64_t" : spell_type(variable.value->type);
}

// The holders and the first tensor stay parameters.
std::vector<size_t> ProgramPrinter::packed_parameters(const Function& function) const {
  const std::vector<size_t>& all = function.parameters;
  if (all.size() + (function.members.empty() ? 1 : 2) <= most_parameters) return {};
  const auto first = std::ranges::find_if(
      all, [&](size_t each) { return program_.variables[each].kind != Kind::holder; });
  return {first + 1, all.end()};
}

// Packs the arguments of a call to one of our functions, or else says what its bare numbers are.
const Term* ProgramPrinter::with_named_arguments(const Term& call) const {
  const Term& name = *call.parts.front();
  if (!name.is_variable() || program_.variables[name.number].kind != Kind::function) return nullptr;
  const Function& callee =
      program_.functions[program_.functions[program_.variables[name.number].index].original];
  const std::vector<size_t> packed = packed_parameters(callee);
  TermTable& terms = *program_.terms;
  Terms parts(call.parts.begin(), call.parts.end() - std::ssize(callee.parameters));
  Terms fields;
  for (const size_t parameter : callee.parameters) {
    const Term* argument = call.parts[parts.size() + fields.size()];
    const std::string& word = names_in(callee).at(parameter);
    if (!packed.empty() && (!fields.empty() || parameter == packed.front())) {
      fields.push_back(terms.add({Term::Kind::option, word, {argument}}));
    } else {
      parts.push_back(argument->kind == Term::Kind::number
                          ? terms.text(fmt::format("/*{}=*/{}", word, argument->text))
                          : argument);
    }
  }
  if (!packed.empty())
    parts.push_back(terms.add({.kind = Term::Kind::list, .parts = std::move(fields)}));
  return terms.add({.kind = Term::Kind::call, .parts = std::move(parts)});
}

std::string ProgramPrinter::print_code(const Line& line, const Scope& scope) const {
  std::unordered_set<size_t> moved;
  for (const Mark mark : line.marks) {
    if (mark.use == Mark::Use::may_move) moved.insert(mark.variable);
  }
  const auto name_of_variable = [&](size_t index) {
    const Variable& variable = program_.variables[index];
    if (variable.kind == Kind::function) return name_of(program_.functions[variable.index]);
    const char* owner = variable.is_member() ? "w." : scope.packed.contains(index) ? "in." : "";
    const std::string name = owner + scope.names.at(index);
    return moved.contains(index) ? fmt::format("std::move({})", name) : name;
  };
  const Term* code = replace_terms(*program_.terms, *line.code, [&](const Term& term) {
    return term.kind == Term::Kind::call ? with_named_arguments(term) : nullptr;
  });
  return print_term(*code, [&](const Term& term) -> std::optional<std::string> {
    switch (term.kind) {
      case Term::Kind::variable:
      case Term::Kind::movable:
        return name_of_variable(term.number);
      case Term::Kind::context:
        return line.is_counted ? "ctx" : program_.device.empty() ? "ctx.context()" : "ctx.device()";
      case Term::Kind::context_member:
        return (line.is_counted ? "ctx->" : "ctx.context().") + term.text;
      case Term::Kind::function:
        return formulas_.at(&term);
      default:
        return std::nullopt;
    }
  });
}

std::string ProgramPrinter::print_statement(const Line& line, const Scope& scope) const {
  Words names;
  for (const size_t result : line.results) {
    names.push_back(scope.names.at(result));
  }
  if (line.code == nullptr)
    return fmt::format("{} {};", type_of(line.results.front()), names.front());
  std::string code = print_code(line, scope);
  if (line.form == Line::Form::raw) return code;
  if (line.form == Line::Form::returns) return fmt::format("return {};", code);
  if (names.empty()) return code + ";";
  if (names.size() > 1) return fmt::format("auto [{}] = {};", fmt::join(names, ", "), code);
  const size_t result = line.results.front();
  const Kind kind = program_.variables[result].kind;
  const std::string head = scope.carried.contains(result) ? type_of(result) + " "
                           : kind == Kind::derived        ? "w."
                           : kind == Kind::value          ? "auto "
                                                          : "const auto ";
  return fmt::format("{}{} = {};", head, names.front(), code);
}

std::string ProgramPrinter::print_lines(Lines lines, const Scope& scope) const {
  settle_moves(lines);
  std::string text;
  size_t depth = 1;
  for (const Line& line : lines) {
    if (line.closes()) --depth;
    text += lay_out(depth, print_statement(line, scope), print_shape(line));
    if (line.opens()) ++depth;
  }
  return text;
}

std::string ProgramPrinter::print_struct(const std::string& name,
                                         const std::vector<size_t>& members,
                                         const Names& names) const {
  std::string text = fmt::format("struct {} {{\n", name);
  for (const size_t member : members) {
    text += fmt::format("  {} {};\n", type_of(member), names.at(member));
  }
  return text + "};\n\n";
}

std::string ProgramPrinter::print(const Function& function, const std::string& weights) const {
  const std::vector<size_t> packed = packed_parameters(function);
  const Scope scope{names_in(function), function.carried, {packed.begin(), packed.end()}};
  const std::string& name = name_of(function);
  std::string text;
  Words parameters{
      fmt::format("{}{}StepContext& ctx",
                  std::ranges::any_of(function.lines, uses_context) ? "" : "[[maybe_unused]] ",
                  prefix_for(program_.device))};
  if (!weights.empty()) parameters.push_back(fmt::format("const {}& w", weights));
  for (const size_t parameter :
       std::span(function.parameters).first(function.parameters.size() - scope.packed.size())) {
    parameters.push_back(fmt::format("{} {}", type_of(parameter), scope.names.at(parameter)));
  }
  if (!scope.packed.empty()) {
    text += print_struct(type_name(name) + "Inputs", packed, scope.names);
    parameters.push_back(type_name(name) + "Inputs in");
  }

  Lines lines = function.lines;
  std::string type = function.results.empty() ? "void" : type_of(function.results.front());
  Terms results;
  for (const size_t result : function.results) {
    const bool moves = function.results.size() > 1 || scope.packed.contains(result);
    results.push_back(program_.terms->variable(result, moves && program_.is_value(result)));
  }
  if (results.size() > 1) {
    type = type_name(name) + "Results";
    text += print_struct(type, function.results, scope.names);
  }
  if (results.size() == 1 && lines.back().results == function.results &&
      lines.back().code != nullptr) {
    lines.back().form = Line::Form::returns;
  } else if (!results.empty()) {
    lines.push_back(return_line(*program_.terms, results));
  }
  // Otherwise the compiler would join the parts again, and take its time over that.
  const bool stays_apart = function.reason == Reason::length || function.reason == Reason::glue;
  text += lay_out(0, fmt::format("{}{} {}({}) {{", stays_apart ? "[[gnu::noinline]] " : "", type,
                                 name, fmt::join(parameters, ", ")));
  return text + print_lines(std::move(lines), scope) + "}\n\n";
}

std::string ProgramPrinter::print_forward() const {
  const Function& forward = program_.functions.back();
  return print_lines(forward.lines, {names_in(forward), forward.carried});
}

std::string ProgramPrinter::print_load(const Lines& lines, const Names& members) const {
  Names given;
  for (const size_t variable : variables_in(lines)) {
    if (program_.variables[variable].is_member()) given[variable] = members.at(variable);
  }
  const Names names = name_variables({program_, roles_, functions_, locals_}, {.lines = lines},
                                     outer_scope_, std::move(given));
  return print_lines(lines, {names});
}

}  // namespace onnxconv::core
