#include "core/structure/merging.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/identifiers.hpp"
#include "core/structure/shape_comments.hpp"
#include "core/structure/skeleton.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

// Blocks that differ in more numbers than this have little in common.
constexpr size_t most_numbers = 5;
constexpr size_t most_families_tried = 8;

struct Instance {
  size_t function;
  std::vector<Number> numbers;
};

// How a number differs from the first copy's. The indices of layers differ by the same amount.
std::string change_of(const Program& program, const Number& first, const Number& other) {
  const std::string& from = first.term->text;
  const std::string& to = other.term->text;
  const bool is_index = program.number_roles[first.term->number].is_index;
  return is_index ? std::to_string(std::stol(to) - std::stol(from)) + "," : from + " " + to + ",";
}

// Functions with one skeleton that differ in few numbers.
class Family {
 public:
  explicit Family(Instance first) : groups_(first.numbers.size()) {
    instances.push_back(std::move(first));
  }

  bool try_add(const Program& program, const Instance& instance) {
    std::map<std::pair<size_t, std::string>, size_t> refined;
    std::vector<size_t> groups = groups_;
    for (size_t i = 0; i < groups.size(); ++i) {
      const Number& first = instances.front().numbers[i];
      if (groups[i] == 0 && instance.numbers[i].written() == first.written()) continue;
      const std::string change = change_of(program, first, instance.numbers[i]);
      groups[i] = refined.try_emplace({groups[i], change}, refined.size() + 1).first->second;
    }
    if (refined.size() > most_numbers) return false;
    groups_ = std::move(groups);
    instances.push_back(instance);
    return true;
  }

  // The places of the numbers that differ. One variable serves each list.
  std::vector<std::vector<size_t>> differences(const Program& program) const {
    std::vector<std::vector<size_t>> lists;
    std::map<std::string, size_t> known;
    for (size_t i = 0; i < groups_.size(); ++i) {
      if (groups_[i] == 0) continue;
      std::string changes;
      for (const Instance& instance : instances) {
        changes += change_of(program, instances.front().numbers[i], instance.numbers[i]);
      }
      const auto [entry, is_new] = known.try_emplace(changes, lists.size());
      if (is_new) lists.emplace_back();
      lists[entry->second].push_back(i);
    }
    return lists;
  }

  std::vector<Instance> instances;

 private:
  /// For each number, 0 if all agree on it. Those that seem to change together have the same.
  std::vector<size_t> groups_;
};

class Merger {
 public:
  Merger(Program& program, const Family& family)
      : program_(program),
        terms_(*program.terms),
        family_(family),
        original_(program.functions[family.instances.front().function]) {}

  void run() {
    for (const Instance& instance : family_.instances) {
      program_.functions[instance.function].original = original_.original;
      original_.copies.push_back(instance.function);
    }
    if (original_.copies.size() == 1) return;
    unify_dim_names(program_, original_);
    for (const auto& [atom, name] : original_.dim_names) {
      scope_.reserve(name);
    }
    const Terms replacements = choose_replacements();
    size_t next = 0;
    for (size_t i = 0; i < original_.lines.size(); ++i) {
      std::vector<const Line*> lines;
      for (const size_t copy : original_.copies) {
        lines.push_back(&program_.functions[copy].lines[i]);
      }
      Line& line = original_.lines[i];
      line.shape = common_shape(lines, names_);
      if (line.code != nullptr) line.set_code(fill(*line.code, replacements, next));
    }
    original_.lines.insert(original_.lines.begin(), sizes_.begin(), sizes_.end());
  }

 private:
  const Term* fill(const Term& term, const Terms& replacements, size_t& next) const {
    if (term.kind == Term::Kind::number) return replacements[next++];
    if (term.kind == Term::Kind::function) return &term;
    Term copy = term;
    for (const Term*& part : copy.parts) {
      part = fill(*part, replacements, next);
    }
    if (copy.parts == term.parts) return &term;
    if (copy.kind == Term::Kind::implied) copy.kind = Term::Kind::option;
    return terms_.add(std::move(copy));
  }

  Terms choose_replacements() {
    Terms replacements;
    for (const Number& number : family_.instances.front().numbers) {
      replacements.push_back(number.term);
    }
    for (const std::vector<size_t>& places : family_.differences(program_)) {
      const Term& first = *replacements[places.front()];
      const Term* variable = terms_.variable(add_variable(places));
      for (const size_t place : places) {
        const std::string& text = replacements[place]->text;
        const int64_t offset = text == first.text ? 0 : std::stol(text) - std::stol(first.text);
        replacements[place] =
            offset == 0
                ? variable
                : terms_.join({variable, terms_.text(fmt::format(" {} {}", offset < 0 ? '-' : '+',
                                                                 std::abs(offset)))});
      }
    }
    return replacements;
  }

  size_t add_variable(const std::vector<size_t>& places) {
    const std::vector<Number>& numbers = family_.instances.front().numbers;
    Words values;
    for (const Instance& instance : family_.instances) {
      values.push_back(instance.numbers[places.front()].term->text);
    }
    NumberRole role = program_.number_roles[numbers[places.front()].term->number];
    for (const size_t place : places) {
      const NumberRole& other = program_.number_roles[numbers[place].term->number];
      if (role.name.empty()) role.name = other.name;
      role.is_in_braces = role.is_in_braces && other.is_in_braces;
    }
    if (const auto size = role.is_in_braces ? read_from_tensor(values) : std::nullopt) return *size;

    if (role.name.empty()) role.name = role.is_in_braces ? "size" : "number";
    const std::string name = names_[values] = scope_.take(role.name);
    role.is_in_braces = false;
    for (size_t i = 0; i < values.size(); ++i) {
      program_.functions[original_.copies[i]].numbers.push_back(
          number_term(program_, values[i], role));
    }
    const char* type = is_float(*numbers[places.front()].term) ? "float" : "int";
    return original_.parameters.emplace_back(
        program_.add({.kind = Kind::number, .word = name, .type = type}));
  }

  // A variable for numbers that are, in each copy, the size of the same axis of a parameter.
  std::optional<size_t> read_from_tensor(const Words& values) {
    const size_t count = program_.functions[original_.copies.back()].parameters.size();
    for (size_t position = 0; position < count; ++position) {
      const size_t tensor = original_.parameters[position];
      const size_t rank = shape_of(tensor).size();
      for (size_t axis = rank; axis-- > 0;) {
        Words sizes;
        for (const size_t copy : original_.copies) {
          const std::vector<Dim> shape = shape_of(program_.functions[copy].parameters[position]);
          if (shape.size() == rank && shape[axis].is_constant())
            sizes.push_back(std::to_string(shape[axis].constant));
        }
        if (sizes != values) continue;
        const std::string name = names_[values] =
            scope_.take(axis + 1 == rank ? "channels" : fmt::format("size{}", axis));
        const size_t variable = program_.add({Kind::number, name});
        const Term* size = terms_.text(fmt::format(".dim({})", axis));
        sizes_.emplace_back(terms_.join({terms_.variable(tensor), size}), std::vector{variable});
        return variable;
      }
    }
    return std::nullopt;
  }

  std::vector<Dim> shape_of(size_t variable) const {
    const Value* value = program_.variables[variable].value;
    return value != nullptr && value->type.is_tensor()
               ? value->type.shape.value_or(std::vector<Dim>())
               : std::vector<Dim>();
  }

  Program& program_;
  TermTable& terms_;
  const Family& family_;
  Function& original_;
  Identifiers scope_;
  std::map<Words, std::string> names_;
  Lines sizes_;
};

void complete_calls(Program& program, Function& function) {
  TermTable& terms = *program.terms;
  for (Line& line : function.lines) {
    const Function* callee = program.callee_of(line);
    if (callee == nullptr) continue;
    const size_t index = program.variables[callee->name].index;
    Terms arguments{terms.add({Term::Kind::steps})};
    if (!callee->members.empty())
      arguments.push_back(terms.variable(program.add({.kind = Kind::part, .callees = {index}})));
    arguments.insert(arguments.end(), line.code->parts.begin() + 1, line.code->parts.end());
    arguments.insert(arguments.end(), callee->numbers.begin(), callee->numbers.end());
    line.set_code(terms.call(line.code->parts.front(), arguments));
  }
}

// Its callees must be merged.
Skeleton finish(Program& program, Function& function) {
  complete_calls(program, function);
  roll_loops(program, function);
  function.members = variables_in(function.lines);
  std::erase_if(function.members,
                [&](size_t index) { return !program.variables[index].is_member(); });
  Skeleton skeleton(program, Skeleton::Detail::exact);
  for (const size_t parameter : function.parameters) {
    skeleton.add_variable(parameter);
  }
  for (const Line& line : function.lines) {
    skeleton.add(line);
  }
  for (const size_t result : function.results) {
    skeleton.add_variable(result);
  }
  return skeleton;
}

// Equal functions have equally deep calls inside them.
std::vector<std::vector<size_t>> by_depth(const Program& program) {
  std::vector<std::vector<size_t>> levels;
  std::vector<size_t> depths;
  for (const Function& function : program.functions) {
    size_t depth = 0;
    for (const Line& line : function.lines) {
      if (const Function* callee = program.callee_of(line))
        depth = std::max(depth, depths[callee->original] + 1);
    }
    levels.resize(std::max(levels.size(), depth + 1));
    levels[depth].push_back(depths.size());
    depths.push_back(depth);
  }
  return levels;
}

}  // namespace

void merge_functions(Program& program) {
  for (const std::vector<size_t>& level : by_depth(program)) {
    std::deque<Family> families;
    std::unordered_map<std::string, std::vector<Family*>> by_key;
    for (const size_t index : level) {
      const Skeleton skeleton = finish(program, program.functions[index]);
      const Instance instance{index, skeleton.numbers()};
      const size_t count = program.functions[index].parameters.size();
      std::vector<Family*>& alike = by_key[fmt::format("{} {}", count, skeleton.key())];
      const std::span recent = std::span(alike).last(std::min(alike.size(), most_families_tried));
      const auto takes_it = [&](Family* family) { return family->try_add(program, instance); };
      if (std::none_of(recent.rbegin(), recent.rend(), takes_it))
        alike.push_back(&families.emplace_back(instance));
    }
    for (const Family& family : families) {
      Merger(program, family).run();
    }
  }
}

}  // namespace onnxconv::core
