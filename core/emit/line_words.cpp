#include "core/emit/line_words.hpp"

#include <algorithm>

#include "core/structure/steps.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

}  // namespace

LineWords::LineWords(const Naming& naming, const Function& function)
    : naming_(naming),
      program_(naming.program),
      function_(function),
      is_shared_(function.copies.size() > 1) {
  for (const Line& line : function.lines) {
    if (line.shown == nullptr || line.path == nullptr) continue;
    for (Path path = *line.path; !path.empty(); path.pop_back()) {
      Module& module = modules_[path];
      ++module.steps;
      module.working += line.moves_data() ? 0 : 1;
      module.layers += has_matrix(program_, line) ? 1 : 0;
    }
  }
}

// The module of a step that does that module's work.
Words LineWords::module_words(const Line& line) const {
  if (line.path == nullptr || line.shown == nullptr || line.path->empty() || line.side != 0)
    return {};
  const Module& module = modules_.at(*line.path);
  const bool is_main = module.steps == 1 || (module.working == 1 && !line.moves_data()) ||
                       (module.layers == 1 && has_matrix(program_, line));
  const Words words = words_inside(*line.path, function_.path, is_shared_);
  return is_main && !words.empty() && words.back() != "self" &&
                 is_alike_in_copies(line, words.back())
             ? words
             : Words();
}

// A name that holds for one copy alone would mislead in the others.
bool LineWords::is_alike_in_copies(const Line& line, const std::string& word) const {
  if (!is_shared_) return true;
  const Function& last = program_.functions[function_.copies.back()];
  // Only the original may have more lines, at its start.
  const Line& other =
      *(last.lines.end() - (function_.lines.data() + function_.lines.size() - &line));
  const Words words = words_inside(*other.path, last.path, true);
  return !words.empty() && words.back() == word;
}

// The module that a step's weights are named after, if it lies inside the step's own.
Words LineWords::weights_words(const Line& line) const {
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

Words LineWords::of_step(const Line& line) const {
  Words words = module_words(line);
  return words.empty() ? weights_words(line) : words;
}

Words LineWords::of_call(const Function& callee) const {
  Words words = words_inside(callee.path, function_.path, is_shared_);
  if (callee.reason == Reason::module && !words.empty()) return words;
  if (callee.reason == Reason::stage) return {callee.label};
  // Without what tells the function from its namesakes.
  std::string name = naming_.functions.at(callee.original);
  name.resize(std::min(name.find("_with_"), name.size()));
  if (name.size() > 2 && name[name.size() - 2] == '_' && !is_digit(name.back()))
    name.resize(name.size() - 2);
  return {name};
}

Words LineWords::of_loop(const std::vector<size_t>& callees) const {
  Words words = of_call(program_.functions[callees.front()]);
  const std::string last = of_call(program_.functions[callees.back()]).back();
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

}  // namespace onnxconv::core
