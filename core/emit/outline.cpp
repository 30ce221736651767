#include "core/emit/outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <unordered_set>
#include <utility>

#include "core/emit/names.hpp"

namespace onnxconv::core {
namespace {

// A module with no more steps than this is not cut any further.
constexpr size_t short_function = 24;
constexpr size_t shortest_function = 3;
constexpr size_t longest_function = 160;
// Steps that rewrites moved into the middle of another module stay there.
constexpr size_t longest_interruption = 2;
constexpr size_t most_results = 4;

using Kind = Variable::Kind;
using Path = std::vector<std::string>;

// Lines that stay together: those of one node, of one dim, or of one call.
struct Step {
  Lines lines;
  const Path* path = nullptr;
  bool is_dim = false;
  /// The number of its last line in `forward` as it was.
  size_t end = 0;
};
using Steps = std::vector<Step>;

size_t count_work(std::span<const Step> steps) {
  return static_cast<size_t>(std::ranges::count(steps, false, &Step::is_dim));
}

const std::string* module_at(const Step& step, size_t depth) {
  return step.path != nullptr && depth < step.path->size() ? &(*step.path)[depth] : nullptr;
}

// The end of the run of steps that lie in the same module as the first.
size_t end_of_module(std::span<const Step> steps, size_t depth) {
  const std::string* module = module_at(steps.front(), depth);
  size_t end = 1;
  for (size_t i = 1, strays = 0; module != nullptr && i < steps.size(); ++i) {
    const std::string* other = module_at(steps[i], depth);
    if (other != nullptr && *other == *module) {
      end = i + 1;
      strays = 0;
    } else if (!steps[i].is_dim && ++strays > longest_interruption) {
      break;
    }
  }
  return end;
}

// The node itself or one around it, whichever lies directly in a body of `owner`. Null if none
// does.
const Node* enclosing(const Node* node, const Node* owner) {
  while (node != nullptr && node->graph->owner != owner) {
    node = node->graph->owner;
  }
  return node;
}

void append(Steps& target, Steps source) { std::ranges::move(source, std::back_inserter(target)); }

Steps take(std::span<Step> steps) {
  return {std::make_move_iterator(steps.begin()), std::make_move_iterator(steps.end())};
}

class Outliner {
 public:
  explicit Outliner(Program& program) : program_(program), last_use_(program.variables.size()) {}

  std::vector<Function> run() {
    lines_ = std::exchange(program_.forward, {});
    for (size_t i = 0; i < lines_.size(); ++i) {
      for (const Mark mark : lines_[i].marks) {
        last_use_[mark.variable] = i;
      }
    }
    size_t position = 0;
    Steps steps = split(position, nullptr);
    // The checks of the inputs and the return belong to no node, and stay.
    const auto first = std::ranges::find_if(steps, [](const Step& s) { return s.path != nullptr; });
    const auto last = std::max(first, std::prev(steps.end()));
    Steps all = take({steps.begin(), first});
    append(all, cut(take({first, last})));
    append(all, take({last, steps.end()}));
    program_.forward = joined(std::move(all));
    return std::move(functions_);
  }

 private:
  Steps cut(Steps steps) { return by_length(by_module(std::move(steps), {}), {}); }

  // The steps from `position` to the end of a body of `owner`, or of `forward` if that is null. The
  // bodies of these steps are cut already.
  Steps split(size_t& position, const Node* owner) {
    Steps steps;
    while (position < lines_.size()) {
      Line& line = lines_[position];
      const Node* node = enclosing(line.node, owner);
      if (node == nullptr && owner != nullptr) break;
      if (steps.empty() || node == nullptr || steps.back().is_dim ||
          steps.back().path != &node->path) {
        steps.push_back({{},
                         node != nullptr ? &node->path : nullptr,
                         node == line.node && program_.is_dim(line)});
      }
      if (node == line.node) {
        steps.back().lines.push_back(std::move(line));
        ++position;
      } else {
        std::ranges::move(joined(cut(split(position, node))),
                          std::back_inserter(steps.back().lines));
      }
      steps.back().end = position - 1;
    }
    return steps;
  }

  static Lines joined(Steps steps) {
    Lines lines;
    for (Step& step : steps) {
      std::ranges::move(step.lines, std::back_inserter(lines));
    }
    return lines;
  }

  Steps by_module(Steps steps, const Path& path) {
    const size_t work = count_work(steps);
    if (work <= short_function) return steps;
    Steps result;
    for (std::span rest(steps); !rest.empty();) {
      const std::span run = rest.first(end_of_module(rest, path.size()));
      rest = rest.subspan(run.size());
      const size_t size = count_work(run);
      if (size < shortest_function) {
        append(result, take(run));
        continue;
      }
      Path inner = path;
      inner.push_back(*module_at(run.front(), path.size()));
      Steps body = by_module(take(run), inner);
      // A module that is nearly all of its parent needs no function of its own.
      const bool stands_out = work - size >= shortest_function;
      if (stands_out && results_of(body, false).size() <= most_results) {
        body = as_call(by_length(std::move(body), inner), inner);
      }
      append(result, std::move(body));
    }
    return result;
  }

  Steps by_length(Steps steps, const Path& path) {
    if (steps.size() <= longest_function) return steps;
    Steps result;
    for (std::span rest(steps); !rest.empty();) {
      const size_t size = rest.size() <= longest_function ? rest.size() : narrowest_cut(rest);
      Path part = path;
      part.push_back(fmt::format("part.{}", ++parts_));
      append(result, as_call(take(rest.first(size)), part));
      rest = rest.subspan(size);
    }
    return result;
  }

  // No part ends in a dim: one that was taken out of the next call is numbered as if it followed
  // it.
  size_t narrowest_cut(std::span<const Step> steps) const {
    std::vector<size_t> live_until;
    std::pair best(SIZE_MAX, steps.size());
    for (size_t size = 1; size < steps.size(); ++size) {
      if (size > longest_function && best.second < steps.size()) break;
      for (const Mark mark : marks_of(steps[size - 1])) {
        if (mark.use == Mark::Use::defines) live_until.push_back(last_use_[mark.variable]);
      }
      if (steps[size - 1].is_dim) continue;
      std::erase_if(live_until, [&](size_t line) { return line <= steps[size - 1].end; });
      if (2 * size >= longest_function && live_until.size() <= best.first) {
        best = {live_until.size(), size};
      }
    }
    return best.second;
  }

  static std::vector<Mark> marks_of(const Step& step) {
    std::vector<Mark> marks;
    for (const Line& line : step.lines) {
      std::ranges::copy(line.marks, std::back_inserter(marks));
    }
    return marks;
  }

  // The variables that these steps define and later ones read.
  std::vector<size_t> results_of(const Steps& steps, bool with_dims) const {
    std::vector<size_t> results;
    for (const Step& step : steps) {
      for (const Mark mark : marks_of(step)) {
        const bool counts = with_dims || program_.variables[mark.variable].kind != Kind::dim;
        if (mark.use == Mark::Use::defines && counts &&
            last_use_[mark.variable] > steps.back().end) {
          results.push_back(mark.variable);
        }
      }
    }
    return results;
  }

  // Takes out the dims that later steps need too, with those that they rest on, unless they depend
  // on the work of these steps. So a function seldom returns a dim.
  Steps hoist_dims(Steps& steps) const {
    std::unordered_set<size_t> inner;
    std::vector<bool> may_leave;
    for (const Step& step : steps) {
      const std::vector<Mark> marks = marks_of(step);
      may_leave.push_back(step.is_dim && std::ranges::none_of(marks, [&](Mark mark) {
                            return inner.contains(mark.variable);
                          }));
      for (const Mark mark : marks) {
        if (mark.use == Mark::Use::defines && !may_leave.back()) inner.insert(mark.variable);
      }
    }
    const size_t end = steps.back().end;
    std::unordered_set<size_t> needed;
    Steps hoisted;
    for (size_t i = steps.size(); i-- > 0;) {
      if (!may_leave[i]) continue;
      const std::vector<Mark> marks = marks_of(steps[i]);
      if (last_use_[marks[0].variable] <= end && !needed.contains(marks[0].variable)) continue;
      for (const Mark mark : marks) {
        needed.insert(mark.variable);
      }
      hoisted.push_back(std::exchange(steps[i], {}));
    }
    std::erase_if(steps, [](const Step& step) { return step.lines.empty(); });
    std::ranges::reverse(hoisted);
    return hoisted;
  }

  void find_parameters(Function& function) const {
    std::unordered_set<size_t> known;
    for (const Line& line : function.lines) {
      for (const Mark mark : line.marks) {
        const Variable& variable = program_.variables[mark.variable];
        function.uses_weights = function.uses_weights || variable.needs_weights();
        const bool is_passed = variable.kind == Kind::value || variable.kind == Kind::dim;
        if (known.insert(mark.variable).second && is_passed && mark.use != Mark::Use::defines) {
          function.parameters.push_back(mark.variable);
        }
      }
    }
    // Tensors in the order of their first use, and then dims in that of their definition.
    std::ranges::stable_sort(function.parameters, {}, [&](size_t variable) {
      return program_.variables[variable].kind == Kind::dim ? variable + 1 : 0;
    });
  }

  Steps as_call(Steps steps, const Path& path) {
    const size_t end = steps.back().end;
    Steps result = hoist_dims(steps);
    if (steps.empty()) return result;
    steps.back().end = end;
    Function function{.path = path, .results = results_of(steps, true)};
    function.name = program_.add({Kind::function, to_words(path)});
    function.lines = joined(std::move(steps));
    find_parameters(function);
    program_.variables[function.name].uses_weights = function.uses_weights;
    result.push_back({{call_line(function)}, nullptr, false, end});
    functions_.push_back(std::move(function));
    return result;
  }

  Line call_line(const Function& function) const {
    TermTable& terms = *program_.terms;
    Terms arguments{terms.add({Term::Kind::steps})};
    if (function.uses_weights) arguments.push_back(terms.text("w"));
    for (const size_t variable : function.parameters) {
      arguments.push_back(terms.variable(variable, program_.variables[variable].kind != Kind::dim));
    }
    Line line(terms.call(terms.variable(function.name), arguments), function.results);
    if (line.results.size() == 1) line.shown = program_.variables[line.results.front()].value;
    return line;
  }

  Program& program_;
  Lines lines_;
  std::vector<size_t> last_use_;
  std::vector<Function> functions_;
  int parts_ = 0;
};

}  // namespace

std::vector<Function> outline(Program& program) { return Outliner(program).run(); }

}  // namespace onnxconv::core
