#include "core/emit/program_printer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_set>

#include "core/emit/layout.hpp"
#include "core/emit/literals.hpp"
#include "core/ir/dim_printer.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

constexpr size_t widest_dim_in_comment = 28;
// A longer line is a long list of operands, which is not worth a search for options.
constexpr size_t longest_call = 1000;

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
    for (const Mark mark : find_marks(line.text)) {
      if (seen.insert(mark.variable).second) first.push_back(mark.variable);
    }
  }
  return first;
}

}  // namespace

ProgramPrinter::ProgramPrinter(const Model& model, const Program& program,
                               const std::vector<Function>& functions,
                               const std::set<std::string>& kernels)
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
    for (const Line& line : *lines) {
      outer_scope_.reserve_identifiers(replace_marks(line.text, [&](Mark mark) {
        if (program.variables[mark.variable].is_member()) members.insert(mark.variable);
        return " ";
      }));
    }
  }
  for (const Function& function : functions) {
    find_roles(function);
  }
  members_.assign(members.begin(), members.end());
  name_members();
  name_globals(functions, kernels);
}

// A value that several blocks get as the same option, such as a mask, is named after that option.
void ProgramPrinter::find_roles(const Function& function) {
  for (const Line& line : function.lines) {
    if (line.shown == nullptr || line.node == nullptr || line.text.size() > longest_call) continue;
    const std::vector<Mark> marks = find_marks(line.text);
    for (const Mark mark : marks) {
      if (roles_.contains(mark.variable)) continue;
      const Variable& variable = program_.variables[mark.variable];
      const bool is_shared = variable.kind == Kind::value && variable.node != nullptr &&
                             variable.value->uses.size() > 1;
      const size_t end = is_shared ? line.text.find(" = " + mark.text()) : std::string::npos;
      if (end == std::string::npos || mark.use == Mark::Use::defines) continue;
      const size_t begin = line.text.rfind('.', end) + 1;
      const std::string option = line.text.substr(begin, end - begin);
      const std::string& callee = program_.variables[marks.front().variable].callee;
      const auto is_alike = [&](Value::Use use) { return use.node->op == line.node->op; };
      const bool is_outer = variable.node->path.size() < function.path.size();
      if (is_identifier(option) && is_outer &&
          std::ranges::all_of(variable.value->uses, is_alike)) {
        roles_.emplace(mark.variable, callee + "_" + option);
      }
    }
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
  for (const Line& line : program_.load) {
    member_scope.reserve_identifiers(replace_marks(line.text, [](Mark) { return " "; }));
  }
  for (size_t i = 0; const std::string& wanted : short_names(paths, 2, true)) {
    global_names_[members_[i++]] = member_scope.take(wanted);
  }
}

void ProgramPrinter::name_globals(const std::vector<Function>& functions,
                                  const std::set<std::string>& kernels) {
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
    // A call finds the kernels too, through the types of its arguments.
    const bool serves =
        is_identifier(wanted) && outer_scope_.is_free(wanted) && !kernels.contains(wanted);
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

std::string ProgramPrinter::print_lines(Lines lines, size_t depth) const {
  settle_moves(lines);
  std::string text;
  for (const Line& line : lines) {
    const std::string code = replace_marks(line.text, [&](Mark mark) {
      const auto local = local_names_.find(mark.variable);
      const std::string& plain = local != local_names_.end() ? local->second : name(mark.variable);
      if (program_.variables[mark.variable].is_member()) return "w." + plain;
      return mark.use == Mark::Use::may_move ? fmt::format("std::move({})", plain) : plain;
    });
    if (line.kind == OC_LINE_CLOSES || line.kind == OC_LINE_CLOSES_AND_OPENS) --depth;
    text += lay_out(depth, code, line.shown != nullptr ? shape_comment(*line.shown) : "");
    if (line.kind != OC_LINE && line.kind != OC_LINE_CLOSES) ++depth;
  }
  return text;
}

std::string ProgramPrinter::declaration(size_t index) const {
  const Variable& variable = program_.variables[index];
  return fmt::format("{} {}",
                     variable.kind == Kind::dim ? "int64_t" : spell_type(variable.value->type),
                     local_names_.at(index));
}

std::string ProgramPrinter::print(const Function& function) {
  name_locals(function, outer_scope_, false);
  const bool uses_context = std::ranges::any_of(
      function.lines, [](const Line& line) { return line.text.find("(ctx") != std::string::npos; });
  std::vector<std::string> parameters{uses_context ? "StepContext& ctx"
                                                   : "[[maybe_unused]] StepContext& ctx"};
  if (function.uses_weights) parameters.emplace_back("const Weights& w");
  for (const size_t parameter : function.parameters) {
    parameters.push_back(declaration(parameter));
  }

  std::string text;
  std::string type = "void";
  Lines lines = function.lines;
  std::vector<std::string> fields;
  std::vector<std::string> results;
  for (const size_t result : function.results) {
    const bool moves = function.results.size() > 1 && program_.variables[result].kind != Kind::dim;
    fields.push_back(declaration(result));
    results.push_back(Mark{result, moves ? Mark::Use::may_move : Mark::Use::reads}.text());
  }
  if (results.size() == 1) {
    type = fields.front().substr(0, fields.front().rfind(' '));
    lines.push_back({fmt::format("return {};", results.front())});
  } else if (!results.empty()) {
    type = fmt::format("{}_results", name(function.name));
    type.front() = static_cast<char>(std::toupper(type.front()));
    text += fmt::format("struct {} {{\n  {};\n}};\n\n", type, fmt::join(fields, ";\n  "));
    lines.push_back({fmt::format("return {{{}}};", fmt::join(results, ", "))});
  }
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
