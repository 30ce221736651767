// A step's result and its weights are named after its module or, without one, after its role.
#include <fmt/format.h>

#include <algorithm>

#include "core/emit/names.hpp"
#include "core/emit/naming.hpp"
#include "core/structure/steps.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

bool moves_data(const Line& line) {
  return line.node != nullptr && (line.node->traits & OC_MOVES_DATA) != 0;
}

bool is_plain_name(const std::string& name) { return is_identifier(name) && !is_made_up(name); }

std::string plural(const std::string& word) { return word.ends_with('s') ? word : word + "s"; }

class VariableNamer {
 public:
  VariableNamer(const Naming& naming, const Function& function, Names given)
      : naming_(naming),
        program_(naming.program),
        roles_(naming.roles),
        function_(function),
        is_shared_(function.copies.size() > 1),
        names_(std::move(given)) {
    std::ranges::copy_if(function.parameters, std::back_inserter(tensors_),
                         [&](size_t each) { return program_.is_value(each); });
    for (const Line& line : function.lines) {
      if (line.shown == nullptr || line.path == nullptr) continue;
      for (Path path = *line.path; !path.empty(); path.pop_back()) {
        Module& module = modules_[path];
        ++module.steps;
        module.working += moves_data(line) ? 0 : 1;
        module.layers += has_matrix(program_, line) ? 1 : 0;
      }
    }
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
    name_members();
    return std::move(names_);
  }

 private:
  struct Module {
    size_t steps = 0;
    size_t working = 0;
    size_t layers = 0;
  };

  void want(size_t variable, Words words) {
    if (!program_.variables[variable].is_local() || names_.contains(variable)) return;
    std::erase(words, "");
    if (words.empty()) words = {"value"};
    if (wanted_.emplace(variable, std::move(words)).second) order_.push_back(variable);
  }

  std::string own_name(const Variable& variable) const {
    const bool has_module = variable.node != nullptr && !variable.node->path.empty();
    if (has_module || has_made_up_name(*variable.value)) return "";
    const std::string name = snake_case(variable.value->name);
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

  // The module of a step that does that module's work.
  Words module_words(const Line& line) const {
    if (line.path == nullptr || line.shown == nullptr || line.path->empty() || line.side != 0)
      return {};
    const Module& module = modules_.at(*line.path);
    const bool is_main = module.steps == 1 || (module.working == 1 && !moves_data(line)) ||
                         (module.layers == 1 && has_matrix(program_, line));
    const Words words = words_inside(*line.path, function_.path, is_shared_);
    return is_main && !words.empty() && words.back() != "self" &&
                   is_alike_in_copies(line, words.back())
               ? words
               : Words();
  }

  // A name that holds for one copy alone would mislead in the others.
  bool is_alike_in_copies(const Line& line, const std::string& word) const {
    if (!is_shared_) return true;
    const Function& last = program_.functions[function_.copies.back()];
    // Only the original may have more lines, at its start.
    const Line& other =
        *(last.lines.end() - (function_.lines.data() + function_.lines.size() - &line));
    const Words words = words_inside(*other.path, last.path, true);
    return !words.empty() && words.back() == word;
  }

  // The module that a step's weights are named after, if it lies inside the step's own.
  Words weights_words(const Line& line) const {
    const Words own = line.path != nullptr ? to_words(*line.path) : Words();
    for (const Mark mark : line.marks) {
      const Variable& variable = program_.variables[mark.variable];
      if (variable.kind != Kind::weight || is_made_up(variable.value->name)) continue;
      Words words = to_words({variable.value->name});
      if (words.size() < 2 || (words.back() != "weight" && words.back() != "bias")) continue;
      words.pop_back();
      if (own.empty()) return is_shared_ ? Words{words.back()} : words;
      if (words.size() > 1 && words[words.size() - 2] == own.back()) return {words.back()};
    }
    return {};
  }

  Words step_words(const Line& line) const {
    Words words = module_words(line);
    return words.empty() ? weights_words(line) : words;
  }

  Words call_words(const Function& callee) const {
    const Words words = words_inside(callee.path, function_.path, is_shared_);
    if (callee.reason == Reason::module && !words.empty()) return words;
    if (callee.reason == Reason::stage) return {callee.label};
    // Without what tells the function from its namesakes.
    std::string name = naming_.functions.at(callee.original);
    name.resize(std::min(name.find("_with_"), name.size()));
    if (name.size() > 2 && name[name.size() - 2] == '_' && !is_digit(name.back()))
      name.resize(name.size() - 2);
    return {name};
  }

  // `layers`, or `layer1_1_to_3` if the list has more entries than the loop.
  Words loop_words(const std::vector<size_t>& callees) const {
    Words words = call_words(program_.functions[callees.front()]);
    const std::string last = call_words(program_.functions[callees.back()]).back();
    std::string& first = words.back();
    const size_t digits = first.find_last_not_of("0123456789") + 1;
    if (first == last || digits == first.size() || !last.starts_with(first.substr(0, digits))) {
      first = plural(first);
    } else if (first.substr(digits) == "0") {
      first.resize(digits);
      first = first.ends_with('_') ? first + "blocks" : plural(first);
    } else {
      first += "_to_" + last.substr(digits);
    }
    return words;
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
      if (line.results.size() == 1) return call_words(*callee);
      return {without_numbers(naming_.locals.at(callee->original)
                                  .at(program_.functions[callee->original].results[position]))};
    }
    if (std::string name = own_name(variable); !name.empty()) return {name};
    if (Words words = step_words(line); position == 0 && !words.empty() && !variable.is_shared)
      return words;
    if (!role.empty()) return {role};
    const std::string& made = roles_.made_as(index);
    if (made.empty())
      return {variable.node != nullptr
                  ? snake_case(variable.node->op.substr(variable.node->op.rfind(':') + 1))
                  : ""};
    if (const std::string& goal = roles_.leads_to(index); !goal.empty()) return {goal + "_" + made};
    return {made.ends_with("ed") || moves_data(line) ? stem_of(line, index) + made : made};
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
    const std::string first = callee != nullptr ? call_words(*callee).back() : "";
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

  std::string field_name(size_t index) const {
    const Variable& weight = program_.variables[index];
    const Words words = weight.kind == Kind::weight ? to_words({weight.value->name}) : Words();
    const bool is_matrix = weight.value->type.shape && weight.value->type.shape->size() > 1;
    std::string name = roles_.read_as(index);
    if (name.empty() && !words.empty()) name = without_numbers(words.back());
    if (name.size() < 2 || name == "constant")
      name = is_matrix && weight.value->learned ? "weight" : "constant";
    const std::string& operand = roles_.lies_in(index);
    return operand.empty() ? name : operand + "_" + name;
  }

  // Weights with plain names of their own, such as `w1`, keep them. All their uses are one member.
  bool keeps_names(const std::vector<size_t>& weights) const {
    return !is_shared_ && std::ranges::all_of(weights, [&](size_t index) {
      const Variable& weight = program_.variables[index];
      return weight.kind == Kind::weight && is_plain_name(weight.value->name);
    });
  }

  void name_members() {
    std::vector<std::vector<size_t>> groups;
    std::vector<Words> paths;
    std::set<size_t> seen;
    Identifiers scope;
    scope.reserve("sources");
    Names plain;
    for (const Line& line : function_.lines) {
      std::vector<size_t> weights;
      for (const Mark mark : line.marks) {
        if (program_.variables[mark.variable].is_member() && seen.insert(mark.variable).second)
          weights.push_back(mark.variable);
      }
      if (weights.empty() || function_.members.empty()) continue;
      const std::vector<size_t>& callees = program_.variables[weights.front()].callees;
      if (callees.empty() && keeps_names(weights)) {
        for (const size_t weight : weights) {
          const Variable& variable = program_.variables[weight];
          const auto [entry, is_new] = plain.try_emplace(variable.index);
          if (is_new) entry->second = scope.take(variable.value->name);
          names_[weight] = entry->second;
        }
        continue;
      }
      groups.push_back(weights);
      paths.push_back(callees.size() > 1 ? loop_words(callees)
                      : callees.empty()  ? group_words(line)
                                         : call_words(program_.functions[callees.front()]));
    }
    std::vector<std::string> wanted = short_names(paths, 1, true);
    number_repeats(wanted);
    for (size_t i = 0; i < groups.size(); ++i) {
      name_group(groups[i], scope.take(wanted[i]));
    }
  }

  Words group_words(const Line& line) const {
    if (Words words = step_words(line); !words.empty()) return words;
    const auto base = line.results.empty() ? bases_.end() : bases_.find(line.results.front());
    const bool has_name = base != bases_.end() && !function_.carried.contains(base->first);
    const std::string name = has_name ? base->second : roles_.word_of(line);
    return {name.empty() ? "step" : name};
  }

  void name_group(const std::vector<size_t>& weights, const std::string& name) {
    if (program_.variables[weights.front()].kind == Kind::part) {
      names_[weights.front()] = name;
      return;
    }
    Identifiers scope;
    for (const size_t weight : weights) {
      names_[weight] = name + "." + scope.take(field_name(weight));
    }
  }

  static constexpr size_t farthest_source = 200;

  const Naming& naming_;
  const Program& program_;
  const Roles& roles_;
  const Function& function_;
  bool is_shared_;
  Names names_;
  /// The parameters that are values.
  std::vector<size_t> tensors_;
  std::map<Path, Module> modules_;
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
