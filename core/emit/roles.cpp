#include "core/emit/roles.hpp"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "core/emit/emit.hpp"
#include "core/emit/formula_printer.hpp"
#include "core/emit/names.hpp"
#include "core/identifiers.hpp"

namespace onnxconv::core {
namespace {

using Kind = Term::Kind;

Words read_list(const std::string& text) {
  Words words;
  return boost::split(words, text, boost::is_any_of(","));
}

std::string word_at(const Words& words, size_t index) {
  return index < words.size() ? words[index] : "";
}

}  // namespace

Roles::Roles(const Program& program, const Library& library) : program_(program) {
  read_kernels(library);
  for (const Line& line : program.load) {
    add_line(line);
  }
  for (const Function& function : program.functions) {
    for (const Line& line : function.lines) {
      add_line(line);
    }
    std::for_each(function.lines.rbegin(), function.lines.rend(),
                  [&](const Line& line) { trace_back(line); });
  }
}

const std::string& Roles::find(const Table& table, size_t variable) {
  static const std::string none;
  const auto found = table.find(variable);
  return found != table.end() ? found->second : none;
}

void Roles::read_kernels(const Library& library) {
  for (const auto& [path, text] : library) {
    for (const std::string& line : lines_after(text, "// onnxconv-names: ")) {
      const size_t open = line.find('(');
      const size_t close = line.find(')', open);
      if (close == std::string::npos) continue;
      Kernel kernel;
      // An underscore gives an empty word.
      for (const std::string& entry : read_list(line.substr(open, close - open))) {
        const size_t equals = entry.find('=');
        if (equals == std::string::npos) kernel.operands.push_back(snake_case(entry));
        if (equals != std::string::npos)
          kernel.options[snake_case(entry.substr(0, equals))] = snake_case(entry.substr(equals));
      }
      for (const std::string& entry : read_list(line.substr(close))) {
        kernel.results.push_back(snake_case(entry));
      }
      kernels_[line.substr(0, open)] = std::move(kernel);
    }
  }
}

const Roles::Kernel& Roles::kernel_of(const Term& call) const {
  static const Kernel none;
  const auto found = kernels_.find(call.callee());
  return found != kernels_.end() ? found->second : none;
}

std::string Roles::word_of(const Line& line) const {
  const Term* call = line.call();
  if (call == nullptr) return "";
  if (std::string word = word_at(kernel_of(*call).results, 0); !word.empty()) return word;
  if (call->parts.size() > 2 && call->parts[2]->kind == Kind::function)
    return formula_word(*call->parts[2]);
  if (call->parts.size() > 2 && call->parts[2]->text.starts_with(shader_scope)) {
    const std::string word = without_numbers(call->parts[2]->text.substr(shader_scope.size()));
    return word == "formula" ? "value" : word;
  }
  const std::string_view callee = call->callee();
  return snake_case(callee.substr(callee.rfind(':') + 1));
}

void Roles::add_line(const Line& line) {
  const Term* call = line.call();
  if (call == nullptr || program_.callee_of(line) != nullptr || call->parts.front()->is_variable())
    return;
  const Kernel& kernel = kernel_of(*call);
  const std::string word = word_of(line);
  for (size_t i = 0; i < line.results.size(); ++i) {
    const std::string given = word_at(kernel.results, i);
    made_as_[line.results[i]] = given.empty() ? word : given;
  }
  const size_t first = call->parts.size() > 1 && call->parts[1]->kind == Kind::context ? 2 : 1;
  for (size_t i = first; i < call->parts.size(); ++i) {
    const Term& argument = *call->parts[i];
    const std::string operand = word_at(kernel.operands, i - first);
    if (argument.is_variable() && !operand.empty()) read_as_.try_emplace(argument.number, operand);
    if (argument.kind != Kind::function) add_inner(kernel, argument, operand);
  }
  add_formula_operands(*call, 0);
}

void Roles::trace_back(const Line& line) {
  if (!line.moves_data() || line.results.size() != 1) return;
  const std::string& goal = read_as(line.results.front()).empty() ? leads_to(line.results.front())
                                                                  : read_as(line.results.front());
  const auto is_operand = [&](Mark mark) {
    return mark.use != Mark::Use::defines && program_.is_value(mark.variable);
  };
  if (goal.empty() || std::ranges::count_if(line.marks, is_operand) != 1) return;
  const size_t operand = std::ranges::find_if(line.marks, is_operand)->variable;
  if (program_.variables[operand].value->uses.size() == 1) leads_to_.try_emplace(operand, goal);
}

// What stands in an option is named after that.
void Roles::add_inner(const Kernel& kernel, const Term& argument, const std::string& operand) {
  visit_terms(argument, [&](const Term& term) {
    if (term.is_variable() && &term != &argument && !operand.empty())
      lies_in_.try_emplace(term.number, operand);
    if (term.kind == Kind::joined) add_formula_operands(term, 1);
    if (!term.is_option()) return;
    const Term& value = term.parts.front()->kind == Kind::item ? *term.parts.front()->parts.front()
                                                               : *term.parts.front();
    // A value has a better name than this one, except as a parameter.
    if (term.text == "residual") {
      if (value.is_variable()) lies_in_[value.number] = term.text;
      return;
    }
    const auto word = kernel.options.find(term.text);
    if (value.is_variable())
      read_as_.try_emplace(value.number, word != kernel.options.end() ? word->second : term.text);
  });
}

// The weights that follow a formula are its operands from `first` on.
void Roles::add_formula_operands(const Term& list, size_t first) {
  const Term* formula = nullptr;
  for (const Term* part : list.parts) {
    if (part->kind == Kind::function) formula = part;
    if (formula == nullptr || part == formula || part->kind == Kind::text) continue;
    const std::string word = operand_word(*formula, first++);
    if (part->is_variable() && program_.variables[part->number].is_member() && !word.empty()) {
      read_as_.try_emplace(part->number, word);
    }
  }
}

}  // namespace onnxconv::core
