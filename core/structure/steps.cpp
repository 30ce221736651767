#include "core/structure/steps.hpp"

#include <algorithm>
#include <unordered_set>

namespace onnxconv::core {

namespace {

void for_each_body_in(Lines& lines, const Step& step,
                      const std::function<void(const std::vector<Step>&)>& work) {
  for (const Range body : bodies_of(lines, step)) {
    const std::vector<Step> steps = steps_of(lines, body, step.node);
    for (const Step& inner : steps) {
      for_each_body_in(lines, inner, work);
    }
    work(steps);
  }
}

}  // namespace

std::vector<Range> bodies_of(const Lines& lines, const Step& step) {
  std::vector<Range> bodies;
  for (size_t i = step.lines.begin; i < step.lines.end; ++i) {
    if (lines[i].node == step.node) continue;
    if (bodies.empty() || bodies.back().end != i) bodies.push_back({i, i});
    ++bodies.back().end;
  }
  return bodies;
}

std::vector<Step> steps_of(const Lines& lines, Range body, const Node* owner) {
  std::vector<Step> steps;
  for (size_t i = body.begin; i < body.end; ++i) {
    const Node* node = enclosing(lines[i].node, owner);
    if (steps.empty() || steps.back().node != node) steps.push_back({{i, i}, node});
    ++steps.back().lines.end;
  }
  return steps;
}

const Node* enclosing(const Node* node, const Node* owner) {
  while (node != nullptr && node->graph->owner != owner) {
    node = node->graph->owner;
  }
  return node;
}

void for_each_body(Lines& lines, const std::function<void(const std::vector<Step>&)>& work) {
  for_each_body_in(lines, {{0, lines.size()}}, work);
}

void reorder(Lines& lines, const std::vector<Step>& steps, const std::vector<size_t>& order) {
  Lines sorted;
  for (const size_t index : order) {
    for (size_t i = steps[index].lines.begin; i < steps[index].lines.end; ++i) {
      sorted.push_back(std::move(lines[i]));
    }
  }
  std::ranges::move(sorted, lines.begin() + static_cast<ptrdiff_t>(steps.front().lines.begin));
}

bool is_pinned(const Step& step) {
  return !step.node->bodies().empty() || (step.node->traits & OC_RANDOM) != 0;
}

size_t common_depth(const Path& a, const Path& b) {
  return static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

bool has_matrix(const Program& program, const Line& line) {
  return std::ranges::any_of(line.marks, [&](Mark mark) {
    const Variable& variable = program.variables[mark.variable];
    if (!variable.is_member() || variable.value == nullptr) return false;
    const Value& weight = *variable.value;
    return (weight.learned || !weight.constant) && weight.type.shape &&
           weight.type.shape->size() > 1;
  });
}

Flow::Flow(const Program& program) : program_(program), readers_(program.variables.size()) {
  // The checks of the inputs do not count.
  const auto first =
      std::ranges::find_if(lines(), [](const Line& line) { return line.node != nullptr; });
  for (auto i = static_cast<size_t>(first - lines().begin()); i < lines().size(); ++i) {
    for (const Mark mark : lines()[i].marks) {
      std::vector<size_t>& readers = readers_[mark.variable];
      const bool is_new = readers.empty() || readers.back() != i;
      if (mark.use != Mark::Use::defines && is_new && !program.is_dim(lines()[i])) {
        readers.push_back(i);
      }
    }
  }
}

std::vector<size_t> Flow::inputs(Range range) const {
  std::vector<size_t> found;
  std::unordered_set<size_t> known;
  for (size_t i = range.begin; i < range.end; ++i) {
    for (const Mark mark : lines()[i].marks) {
      const bool is_new = program_.is_value(mark.variable) && known.insert(mark.variable).second;
      if (is_new && mark.use != Mark::Use::defines) found.push_back(mark.variable);
    }
  }
  return found;
}

std::vector<size_t> Flow::results(Range range) const {
  std::vector<size_t> found;
  for (size_t i = range.begin; i < range.end; ++i) {
    for (const size_t result : lines()[i].results) {
      const bool escapes = !readers_[result].empty() && readers_[result].back() >= range.end;
      if (escapes && program_.is_value(result)) found.push_back(result);
    }
  }
  return found;
}

}  // namespace onnxconv::core
