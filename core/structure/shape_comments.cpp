#include "core/structure/shape_comments.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/identifiers.hpp"

namespace onnxconv::core {
namespace {

// Replaces a whole identifier.
void rename(std::string& text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + 1)) {
    const size_t end = at + from.size();
    if ((at > 0 && is_word_part(text[at - 1])) || (end < text.size() && is_word_part(text[end])))
      continue;
    text.replace(at, from.size(), to);
  }
}

void rename_in_comments(Function& function, const std::string& from, const std::string& to) {
  for (Line& line : function.lines) {
    for (AxisText& axis : line.shape ? std::span(*line.shape) : std::span<AxisText>()) {
      rename(axis.text, from, to);
    }
  }
}

std::vector<int> atoms_in(const Program& program, const Function& function) {
  std::vector<int> atoms;
  for (const size_t index : variables_in(function.lines, function.parameters)) {
    if (program.variables[index].kind == Variable::Kind::dim)
      atoms.push_back(program.variables[index].atom);
  }
  return atoms;
}

// What to say of an axis whose sizes differ.
std::string summarize(const Words& texts, const std::string& vague,
                      const std::map<Words, std::string>& names) {
  constexpr size_t widest = 24;
  if (const auto found = names.find(texts); found != names.end()) return found->second;
  std::set<int64_t> numbers;
  for (const std::string& text : texts) {
    if (text.find_first_not_of("0123456789.|") != std::string::npos) return vague;
    numbers.insert(std::stol(text));
    numbers.insert(std::stol(text.substr(text.find_last_of(".|") + 1)));
  }
  const std::string all = fmt::format("{}", fmt::join(numbers, "|"));
  return numbers.size() <= 2 && all.size() <= widest
             ? all
             : fmt::format("{}..{}", *numbers.begin(), *numbers.rbegin());
}

}  // namespace

void unify_dim_names(Program& program, Function& original) {
  std::vector<Words> names;
  for (const size_t copy : original.copies) {
    const Function& function = program.functions[copy];
    names.emplace_back();
    for (const int atom : atoms_in(program, function)) {
      names.back().push_back(function.dim_names.at(atom));
    }
  }
  Identifiers scope;
  for (size_t i = 0; const int atom : atoms_in(program, original)) {
    const std::string& first = names.front()[i];
    const auto is_same = [&](const Words& other) { return other[i] == first; };
    const size_t divides = first.rfind("_by_");
    const bool varies = divides != std::string::npos && !std::ranges::all_of(names, is_same);
    const std::string name = original.dim_names[atom] =
        varies ? scope.take(first.substr(0, divides) + "_by_n") : first;
    for (size_t copy = 0; copy < names.size(); ++copy) {
      if (names[copy][i] != name)
        rename_in_comments(program.functions[original.copies[copy]], names[copy][i], name);
    }
    ++i;
  }
}

std::optional<std::vector<AxisText>> common_shape(std::span<const Line* const> lines,
                                                  const std::map<Words, std::string>& names) {
  std::optional<std::vector<AxisText>> shape = lines.front()->shape;
  const auto has_rank = [&](const Line* line) {
    return line->shape && line->shape->size() == shape->size();
  };
  if (!shape || !std::ranges::all_of(lines, has_rank)) return std::nullopt;
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    AxisText& common = (*shape)[axis];
    Words texts;
    for (const Line* line : lines) {
      texts.push_back((*line->shape)[axis].text);
      if ((*line->shape)[axis].vague != common.vague) common.vague = "?";
    }
    if (std::ranges::count(texts, common.text) != std::ssize(texts))
      common.text = summarize(texts, common.vague, names);
  }
  return shape;
}

}  // namespace onnxconv::core
