// The weights of one step form a group, which is named after that step.
#include <algorithm>
#include <set>

#include "core/emit/line_words.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

bool is_plain_name(const std::string& name) { return is_identifier(name) && !is_made_up(name); }

class MemberNamer {
 public:
  MemberNamer(const Naming& naming, const Function& function, const LineWords& words,
              const Names& results)
      : program_(naming.program),
        roles_(naming.roles),
        function_(function),
        words_(words),
        results_(results) {}

  Names run() {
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
      paths.push_back(callees.size() > 1 ? words_.of_loop(callees)
                      : callees.empty()  ? group_words(line)
                                         : words_.of_call(program_.functions[callees.front()]));
    }
    std::vector<std::string> wanted = short_names(paths, 1, true);
    number_repeats(wanted);
    for (size_t i = 0; i < groups.size(); ++i) {
      name_group(groups[i], scope.take(wanted[i]));
    }
    return std::move(names_);
  }

 private:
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
    return function_.copies.size() <= 1 && std::ranges::all_of(weights, [&](size_t index) {
             const Variable& weight = program_.variables[index];
             return weight.kind == Kind::weight && is_plain_name(weight.value->name);
           });
  }

  Words group_words(const Line& line) const {
    if (Words words = words_.of_step(line); !words.empty()) return words;
    const auto base = line.results.empty() ? results_.end() : results_.find(line.results.front());
    const bool has_name = base != results_.end() && !function_.carried.contains(base->first);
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

  const Program& program_;
  const Roles& roles_;
  const Function& function_;
  const LineWords& words_;
  const Names& results_;
  Names names_;
};

}  // namespace

Names name_members(const Naming& naming, const Function& function, const LineWords& words,
                   const Names& results) {
  return MemberNamer(naming, function, words, results).run();
}

}  // namespace onnxconv::core
