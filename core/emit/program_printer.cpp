#include "core/emit/program_printer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_set>

#include "core/emit/formula_printer.hpp"
#include "core/emit/layout.hpp"
#include "core/emit/literals.hpp"
#include "core/ir/dim_printer.hpp"
#include "core/ir/printer.hpp"
#include "core/ir/term_printer.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

constexpr size_t widest_dim_in_comment = 28;

// The part of a path that lies inside a module, or all of one that does not.
Words words_inside(const std::vector<std::string>& path, const std::vector<std::string>& module) {
  const Words all = to_words(path);
  const Words outer = to_words(module);
  return {std::ranges::mismatch(all, outer).in1, all.end()};
}

std::string step_word(const Variable& variable) {
  if (!variable.callee.empty()) return variable.callee;
  return variable.node == nullptr ? "value"
                                  : variable.node->op.substr(variable.node->op.rfind(':') + 1);
}

Words member_words(const Variable& member) {
  const bool is_named = member.kind == Kind::weight && !is_made_up(member.value->name);
  if (is_named) return to_words({member.value->name});
  Words words = member.node != nullptr ? to_words(member.node->path) : Words();
  words.push_back(member.kind == Kind::weight ? "constant" : snake_case(step_word(member)));
  return words;
}

// The variables in some lines, each once, in order.
std::vector<size_t> variables_in(const Lines& lines, std::vector<size_t> first = {}) {
  std::unordered_set<size_t> seen(first.begin(), first.end());
  for (const Line& line : lines) {
    for (const Mark mark : line.marks) {
      if (seen.insert(mark.variable).second) first.push_back(mark.variable);
    }
  }
  return first;
}

// Keeps free whatever the lines refer to.
void reserve_names(const Lines& lines, Identifiers& scope) {
  scope.reserve("ctx");
  std::unordered_set<const Term*> seen;
  for (const Line& line : lines) {
    for (const Term* term : line.code != nullptr ? distinct_terms(*line.code) : Terms()) {
      const bool is_code = term->kind == Term::Kind::text || term->kind == Term::Kind::literal;
      if (is_code && seen.insert(term).second) scope.reserve_identifiers(term->text);
    }
  }
}

// A call also finds kernels that the code does not use, through the types of its arguments.
bool may_declare(const Library& library, const std::string& function) {
  return std::ranges::any_of(library, [wanted = " " + function + "("](const auto& file) {
    return !file.first.ends_with(".cpp") && file.second.find(wanted) != std::string_view::npos;
  });
}

bool uses_context(const Line& line) {
  bool uses = false;
  line.visit([&](const Term& term) {
    using enum Term::Kind;
    uses = uses || term.kind == context || term.kind == context_member || term.kind == steps;
  });
  return uses;
}

}  // namespace

ProgramPrinter::ProgramPrinter(const Model& model, const Program& program,
                               const std::vector<Function>& functions, const Library& library)
    : model_(model), program_(program) {
  std::vector<const Lines*> all{&program.load, &program.forward};
  for (const Function& function : functions) {
    all.push_back(&function.lines);
    for (const size_t result : function.results) {
      returned_by_[result].push_back(&function);
    }
  }
  std::set<size_t> members;
  for (const Lines* lines : all) {
    reserve_names(*lines, outer_scope_);
    for (const size_t variable : variables_in(*lines)) {
      if (program.variables[variable].is_member()) members.insert(variable);
    }
  }
  for (const Lines* lines : all) {
    name_formulas(*lines);
  }
  for (const Function& function : functions) {
    find_roles(function);
  }
  members_.assign(members.begin(), members.end());
  name_members();
  name_globals(functions, library);
}

// One that needs a name gets that of the first module which uses it.
void ProgramPrinter::name_formulas(const Lines& lines) {
  for (const Line& line : lines) {
    line.visit([&](const Term& term) {
      if (term.kind != Term::Kind::function || formulas_.contains(&term)) return;
      std::optional<std::string> text = print_inline_function(term);
      if (!text) {
        const Words module = line.node != nullptr ? to_words(line.node->path) : Words();
        text = outer_scope_.take(module.empty() ? "formula" : module.back() + "_formula");
        formula_definitions_ += print_named_function(term, *text, outer_scope_);
      }
      formulas_.emplace(&term, *text);
    });
  }
}

// A value that several blocks get as the same option, such as a mask, is named after that option.
void ProgramPrinter::find_roles(const Function& function) {
  for (const Line& line : function.lines) {
    if (line.shown == nullptr || line.node == nullptr) continue;
    line.visit([&](const Term& option) {
      if (option.kind != Term::Kind::option || !option.parts.front()->is_variable()) return;
      const size_t index = option.parts.front()->number;
      const Variable& variable = program_.variables[index];
      const auto is_alike = [&](Value::Use use) { return use.node->op == line.node->op; };
      const bool is_shared = variable.kind == Kind::value && variable.node != nullptr &&
                             variable.value->uses.size() > 1 &&
                             variable.node->path.size() < function.path.size();
      if (is_shared && !roles_.contains(index) &&
          std::ranges::all_of(variable.value->uses, is_alike)) {
        roles_.emplace(index, program_.variables[line.results.front()].callee + "_" + option.text);
      }
    });
  }
}

void ProgramPrinter::name_members() {
  std::vector<Words> paths;
  for (const size_t member : members_) {
    paths.push_back(member_words(program_.variables[member]));
  }
  Identifiers member_scope;
  member_scope.reserve_identifiers("unpack_strings");
  // The steps at load time run among the members, which would hide the kernels that they call.
  reserve_names(program_.load, member_scope);
  for (const auto& [function, text] : formulas_) {
    member_scope.reserve(text);
  }
  for (size_t i = 0; const std::string& wanted : short_names(paths, 2, true)) {
    global_names_[members_[i++]] = member_scope.take(wanted);
  }
}

void ProgramPrinter::name_globals(const std::vector<Function>& functions, const Library& library) {
  Identifiers inputs = outer_scope_;
  for (const size_t input : program_.inputs) {
    const std::string& given = program_.variables[input].value->name;
    const std::string plain = snake_case(given);
    const bool serves = is_identifier(plain) && outer_scope_.is_free(plain);
    global_names_[input] = inputs.take(serves ? plain : "input_" + plain);
  }
  std::vector<Words> paths;
  for (const Function& function : functions) {
    paths.push_back(program_.variables[function.name].words);
  }
  for (size_t i = 0; const std::string& wanted : short_names(paths, 2, true)) {
    const bool serves =
        is_identifier(wanted) && outer_scope_.is_free(wanted) && !may_declare(library, wanted);
    const std::string name = inputs.take(serves ? wanted : "block_" + wanted);
    outer_scope_.reserve(name);
    global_names_[functions[i++].name] = name;
  }
  forward_scope_ = inputs;
}

// A value is named after its module, and after its step too unless it is that module's only one.
Words ProgramPrinter::words_of(size_t index, const Function& function, bool is_parameter,
                               bool is_alone) const {
  const Variable& variable = program_.variables[index];
  if (variable.kind != Kind::value) return {snake_case(variable.words.back())};
  if (is_parameter && index == function.parameters.front() && variable.node != nullptr)
    return {"x"};
  if (const auto role = roles_.find(index); role != roles_.end()) return {role->second};
  if (const auto found = returned_by_.find(index); found != returned_by_.end()) {
    // The outermost function that returns it, short of this one.
    const auto inner = std::ranges::find(found->second, &function);
    if (inner != found->second.begin() && (*std::prev(inner))->results.size() == 1) {
      return {name((*std::prev(inner))->name) + "_out"};
    }
  }
  const std::string& own = variable.value->name;
  if (variable.node == nullptr || variable.node->path.empty()) {
    return {snake_case(is_made_up(own) ? step_word(variable) : own)};
  }
  Words words = words_inside(variable.node->path, function.path);
  const bool tells_nothing = words.empty() || words.back() == "self";
  if (tells_nothing || !(is_alone || is_parameter))
    words.push_back(snake_case(step_word(variable)));
  return words;
}

void ProgramPrinter::name_locals(const Function& function, const Identifiers& outer,
                                 bool is_forward) {
  local_names_.clear();
  atom_names_.clear();
  std::vector<size_t> locals = variables_in(function.lines, function.parameters);
  std::erase_if(locals, [&](size_t index) {
    return !program_.variables[index].is_local() || (is_forward && global_names_.contains(index));
  });
  std::map<std::vector<std::string>, int> steps_in_module;
  for (const size_t index : locals) {
    if (const Node* node = program_.variables[index].node) ++steps_in_module[node->path];
  }
  std::vector<Words> paths;
  for (const size_t index : locals) {
    const Node* node = program_.variables[index].node;
    const bool is_parameter = paths.size() < function.parameters.size();
    paths.push_back(words_of(index, function, is_parameter,
                             node != nullptr && steps_in_module[node->path] == 1));
    std::erase(paths.back(), "");
  }
  Identifiers scope(&outer);
  const std::vector<std::string> shortest = short_names(paths, 1, false);
  const std::vector<std::string> longer = short_names(paths, 2, false);
  // The model's own dims choose first.
  for (const bool dims_turn : {true, false}) {
    for (size_t i = 0; i < locals.size(); ++i) {
      const Variable& variable = program_.variables[locals[i]];
      if ((variable.kind == Kind::dim) != dims_turn) continue;
      const std::string name = scope.take(outer.is_free(shortest[i]) ? shortest[i]
                                          : outer.is_free(longer[i]) ? longer[i]
                                                                     : shortest[i] + "_out");
      local_names_[locals[i]] = name;
      if (dims_turn) atom_names_[variable.atom] = name;
    }
  }
}

std::string ProgramPrinter::shape_comment(const Value& value) const {
  if (!value.type.is_tensor() || !value.type.shape) return "";
  std::vector<std::string> texts;
  for (const Dim dim : *value.type.shape) {
    bool is_clear = true;
    const std::string text = print_dim(model_.dims, dim, [&](int index) {
      if (const auto found = atom_names_.find(index); found != atom_names_.end())
        return found->second;
      const Atom& atom = model_.dims.atom(index);
      is_clear = is_clear && (atom.operation != Atom::symbol || !atom.name.empty());
      return std::string();
    });
    texts.push_back(is_clear && text.size() <= widest_dim_in_comment ? text : "?");
  }
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string ProgramPrinter::variable_name(size_t index) const {
  const auto local = local_names_.find(index);
  const std::string& plain = local != local_names_.end() ? local->second : name(index);
  return program_.variables[index].is_member() ? "w." + plain : plain;
}

std::string ProgramPrinter::print_code(const Line& line) const {
  std::unordered_set<size_t> moved;
  for (const Mark mark : line.marks) {
    if (mark.use == Mark::Use::may_move) moved.insert(mark.variable);
  }
  return print_term(*line.code, [&](const Term& term) -> std::optional<std::string> {
    switch (term.kind) {
      case Term::Kind::variable:
      case Term::Kind::movable:
        return moved.contains(term.number)
                   ? fmt::format("std::move({})", variable_name(term.number))
                   : variable_name(term.number);
      case Term::Kind::context:
        return line.is_counted ? "ctx" : "ctx.context()";
      case Term::Kind::context_member:
        return (line.is_counted ? "ctx->" : "ctx.context().") + term.text;
      case Term::Kind::function:
        return formulas_.at(&term);
      default:
        return std::nullopt;
    }
  });
}

std::string ProgramPrinter::print_statement(const Line& line) const {
  if (line.code == nullptr) return declaration(line.results.front()) + ";";
  std::string code = print_code(line);
  if (line.form == Line::Form::raw) return code;
  if (line.form == Line::Form::returns) return fmt::format("return {};", code);
  std::vector<std::string> names;
  for (const size_t result : line.results) {
    names.push_back(variable_name(result));
  }
  if (names.empty()) return code + ";";
  if (names.size() > 1) return fmt::format("auto [{}] = {};", fmt::join(names, ", "), code);
  const Kind kind = program_.variables[line.results.front()].kind;
  const char* head = kind == Kind::derived ? "" : kind == Kind::value ? "auto " : "const auto ";
  return fmt::format("{}{} = {};", head, names.front(), code);
}

std::string ProgramPrinter::print_lines(Lines lines, size_t depth) const {
  settle_moves(lines);
  std::string text;
  for (const Line& line : lines) {
    if (line.kind == OC_LINE_CLOSES || line.kind == OC_LINE_CLOSES_AND_OPENS) --depth;
    text += lay_out(depth, print_statement(line),
                    line.shown != nullptr ? shape_comment(*line.shown) : "");
    if (line.kind != OC_LINE && line.kind != OC_LINE_CLOSES) ++depth;
  }
  return text;
}

std::string ProgramPrinter::type_of(size_t index) const {
  const Variable& variable = program_.variables[index];
  return variable.kind == Kind::dim ? "int64_t" : spell_type(variable.value->type);
}

std::string ProgramPrinter::declaration(size_t index) const {
  return fmt::format("{} {}", type_of(index), local_names_.at(index));
}

std::string ProgramPrinter::print(const Function& function) {
  name_locals(function, outer_scope_, false);
  std::vector<std::string> parameters{std::ranges::any_of(function.lines, uses_context)
                                          ? "StepContext& ctx"
                                          : "[[maybe_unused]] StepContext& ctx"};
  if (function.uses_weights) parameters.emplace_back("const Weights& w");
  for (const size_t parameter : function.parameters) {
    parameters.push_back(declaration(parameter));
  }

  std::string text;
  std::string type = "void";
  Lines lines = function.lines;
  std::vector<std::string> fields;
  Terms results;
  for (const size_t result : function.results) {
    const bool moves = function.results.size() > 1 && program_.variables[result].kind != Kind::dim;
    fields.push_back(declaration(result));
    results.push_back(program_.terms->variable(result, moves));
  }
  if (results.size() == 1) {
    type = type_of(function.results.front());
  } else if (!results.empty()) {
    type = fmt::format("{}_results", name(function.name));
    type.front() = static_cast<char>(std::toupper(type.front()));
    text += fmt::format("struct {} {{\n  {};\n}};\n\n", type, fmt::join(fields, ";\n  "));
  }
  if (!results.empty()) lines.push_back(return_line(*program_.terms, results));
  text += lay_out(
      0, fmt::format("{} {}({}) {{", type, name(function.name), fmt::join(parameters, ", ")));
  return text + print_lines(std::move(lines), 1) + "}\n\n";
}

std::string ProgramPrinter::print_forward() {
  name_locals({.lines = program_.forward}, forward_scope_, true);
  return print_lines(program_.forward, 1);
}

std::string ProgramPrinter::print_load() {
  name_locals({.lines = program_.load}, outer_scope_, false);
  return print_lines(program_.load, 2);
}

}  // namespace onnxconv::core
