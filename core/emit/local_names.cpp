// A step's result is named after its module or, without one, after its role.
#include <algorithm>

#include "core/emit/line_words.hpp"
#include "core/emit/names.hpp"
#include "core/emit/naming.hpp"
#include "core/structure/steps.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

class VariableNamer {
 public:
  VariableNamer(const Naming& naming, const Function& function, Names given)
      : naming_(naming),
        program_(naming.program),
        roles_(naming.roles),
        function_(function),
        is_shared_(function.copies.size() > 1),
        words_(naming, function),
        names_(std::move(given)) {
    std::ranges::copy_if(function.parameters, std::back_inserter(tensors_),
                         [&](size_t each) { return program_.is_value(each); });
  }

  Names run(const Identifiers& outer) {
    for (const size_t parameter : function_.parameters) {
      want(parameter, parameter_words(parameter));
    }
    for (const Line& line : function_.lines) {
      for (size_t i = 0; i < line.results.size(); ++i) {
        want(line.results[i], result_words(line, i));
      }
    }
    // A plugin declares its helpers in raw lines.
    for (const size_t variable : variables_in(function_.lines)) {
      want(variable, {program_.variables[variable].word});
    }
    name_locals(outer);
    names_.merge(name_members(naming_, function_, words_, bases_));
    return std::move(names_);
  }

 private:
  void want(size_t variable, Words words) {
    if (!program_.variables[variable].is_local() || names_.contains(variable)) return;
    std::erase(words, "");
    if (words.empty()) words = {"value"};
    if (wanted_.emplace(variable, std::move(words)).second) order_.push_back(variable);
  }

  std::string own_name(const Variable& variable) const {
    const bool has_module = variable.node != nullptr && !variable.node->path.empty();
    if (has_module || has_made_up_name(*variable.value)) return "";
    std::string name = snake_case(variable.value->name);
    if (!is_shared_) return name;
    // A number in it is that of one copy.
    const std::string stem = without_numbers(name);
    return std::ranges::any_of(stem, is_digit) ? "" : stem;
  }

  Words integer_words(const Variable& variable) const {
    const auto found = function_.dim_names.find(variable.atom);
    return {found != function_.dim_names.end() ? found->second : variable.word};
  }

  Words parameter_words(size_t index) const {
    const Variable& variable = program_.variables[index];
    if (variable.kind != Kind::value) return integer_words(variable);
    const bool is_one_of_many = tensors_.size() > 2 && !source_name(index).empty();
    if (index == tensors_.front() && !variable.is_shared && !is_one_of_many &&
        (variable.node != nullptr || is_shared_))
      return {"x"};
    if (variable.node == nullptr && !own_name(variable).empty()) return {own_name(variable)};
    for (const std::string& name :
         {roles_.read_as(index), own_name(variable), source_name(index), roles_.lies_in(index)}) {
      if (!name.empty()) return {name};
    }
    Words words = variable.node != nullptr ? to_words(variable.node->path) : Words();
    if (is_shared_ || words.empty()) return {roles_.made_as(index)};
    return words;
  }

  // The name of the outermost function that is named so far and gives only this value.
  std::string source_name(size_t index) const {
    for (size_t place = function_.original; place-- > 0 && !is_shared_;) {
      const Function& other = program_.functions[place];
      const bool has_name = other.reason == Reason::stage || other.reason == Reason::module;
      if (has_name && other.copies.size() == 1 && other.results == std::vector{index}) {
        return naming_.functions.at(place) + "_out";
      }
      if (function_.original - place > farthest_source) break;
    }
    return "";
  }

  Words result_words(const Line& line, size_t position) const {
    const size_t index = line.results[position];
    const Variable& variable = program_.variables[index];
    const auto is_namesake = [&](const auto& function) { return function.second == variable.word; };
    if (variable.word == "layer" && std::ranges::any_of(naming_.functions, is_namesake))
      return {"weights"};
    if (variable.is_array) return {"all_" + collected_name(variable.index)};
    if (variable.kind != Kind::value) return integer_words(variable);
    if (function_.carried.contains(index)) return {carried_name(line)};
    const std::string& role = roles_.read_as(index);
    if (const Function* callee = program_.callee_of(line)) {
      if (!role.empty()) return {role};
      if (line.results.size() == 1) return words_.of_call(*callee);
      return {without_numbers(naming_.locals.at(callee->original)
                                  .at(program_.functions[callee->original].results[position]))};
    }
    if (std::string name = own_name(variable); !name.empty()) return {name};
    if (Words words = words_.of_step(line); position == 0 && !words.empty() && !variable.is_shared)
      return words;
    if (!role.empty()) return {role};
    const std::string& made = roles_.made_as(index);
    if (made.empty())
      return {variable.node != nullptr
                  ? snake_case(variable.node->op.substr(variable.node->op.rfind(':') + 1))
                  : ""};
    if (const std::string& goal = roles_.leads_to(index); !goal.empty()) return {goal + "_" + made};
    return {made.ends_with("ed") || line.moves_data() ? stem_of(line, index) + made : made};
  }

  // What the callee calls a result of a loop's first pass.
  std::string collected_name(size_t result) const {
    for (const Function& callee : program_.functions) {
      const auto found = std::ranges::find(callee.results, result);
      if (found == callee.results.end() || !naming_.locals.contains(callee.original)) continue;
      const size_t original =
          program_.functions[callee.original].results[found - callee.results.begin()];
      return without_numbers(naming_.locals.at(callee.original).at(original));
    }
    return "results";
  }

  // `layer2`, if it starts as the result of layer2.0.
  std::string carried_name(const Line& line) const {
    if (function_.carried.size() == 1 && !has_x()) return "x";
    const Function* callee = program_.callee_of(line);
    const std::string first = callee != nullptr ? words_.of_call(*callee).back() : "";
    return first.ends_with("_0") ? first.substr(0, first.size() - 2) : "hidden";
  }

  bool has_x() const {
    const auto is_x = [](const auto& given) { return given.second == "x"; };
    return std::ranges::any_of(names_, is_x) ||
           std::ranges::any_of(function_.parameters, [&](size_t each) {
             return wanted_.contains(each) && wanted_.at(each) == Words{"x"};
           });
  }

  // A value that is only moved about keeps the name that it had: `key_reshaped`.
  std::string stem_of(const Line& line, size_t result) const {
    std::vector<size_t> operands;
    for (const Mark mark : line.marks) {
      if (mark.use != Mark::Use::defines && program_.is_value(mark.variable))
        operands.push_back(mark.variable);
    }
    // Shared operands, such as tables, only serve the other one.
    if (operands.size() > 1)
      std::erase_if(operands, [&](size_t each) { return program_.variables[each].is_shared; });
    if (operands.size() != 1 || has_matrix(program_, line)) return "";
    const size_t operand = operands.front();
    const auto wanted = wanted_.find(operand);
    return stems_[result] = stems_.contains(operand)   ? stems_.at(operand)
                            : wanted != wanted_.end()  ? wanted->second.back() + "_"
                            : names_.contains(operand) ? names_.at(operand) + "_"
                                                       : "";
  }

  void name_locals(const Identifiers& outer) {
    std::vector<Words> paths;
    for (const size_t variable : order_) {
      paths.push_back(wanted_.at(variable));
    }
    std::vector<std::string> shortest = short_names(paths, 1, false);
    const std::vector<std::string> longer = short_names(paths, 2, false);
    const std::vector<std::string> plain = shortest;
    number_repeats(shortest);
    Identifiers scope(&outer);
    // The integers choose first, since the comments have their names already.
    for (const bool integers_turn : {true, false}) {
      for (size_t i = 0; i < order_.size(); ++i) {
        const Kind kind = program_.variables[order_[i]].kind;
        if ((kind != Kind::value) != integers_turn) continue;
        bases_[order_[i]] = shortest[i];
        names_[order_[i]] = scope.take(integers_turn                ? plain[i]
                                       : outer.is_free(shortest[i]) ? shortest[i]
                                       : outer.is_free(longer[i])   ? longer[i]
                                                                    : shortest[i] + "_out");
      }
    }
  }

  static constexpr size_t farthest_source = 200;

  const Naming& naming_;
  const Program& program_;
  const Roles& roles_;
  const Function& function_;
  bool is_shared_;
  LineWords words_;
  Names names_;
  /// The parameters that are values.
  std::vector<size_t> tensors_;
  std::vector<size_t> order_;
  std::unordered_map<size_t, Words> wanted_;
  /// The names of the locals before they avoid those of kernels.
  Names bases_;
  mutable Names stems_;
};

}  // namespace

Names name_variables(const Naming& naming, const Function& function, const Identifiers& outer,
                     Names given) {
  return VariableNamer(naming, function, std::move(given)).run(outer);
}

}  // namespace onnxconv::core
