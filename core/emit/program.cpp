#include "core/emit/program.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace onnxconv::core {
namespace {

// For each line, the number of loops that repeat it. A loop repeats its own head.
std::vector<size_t> loop_depths(const Lines& lines) {
  std::vector<size_t> depths;
  std::vector<size_t> open{0};
  for (const Line& line : lines) {
    if (line.kind == OC_LINE_OPENS) open.push_back(open.back());
    if (line.kind == OC_LINE_OPENS_LOOP) open.push_back(open.back() + 1);
    depths.push_back(open.back());
    if (line.kind == OC_LINE_CLOSES) open.pop_back();
  }
  return depths;
}

}  // namespace

Line::Line(const Term* code, std::vector<size_t> results, Form form)
    : results(std::move(results)), form(form) {
  set_code(code);
}

void Line::set_code(const Term* new_code) {
  code = new_code;
  marks.clear();
  for (const size_t result : results) {
    marks.push_back({result, Mark::Use::defines});
  }
  visit([&](const Term& term) {
    const bool may_move = term.kind == Term::Kind::movable;
    if (term.is_variable()) {
      marks.push_back({term.number, may_move ? Mark::Use::may_move : Mark::Use::reads});
    }
  });
}

const Term* Line::call() const {
  const bool assigns = code != nullptr && code->kind == Term::Kind::joined && form == Form::step;
  const Term* value = assigns ? code->parts.back() : code;
  return value != nullptr && value->kind == Term::Kind::call ? value : nullptr;
}

size_t Program::variable_of(int atom) {
  const auto [entry, is_new] = atoms.try_emplace(atom);
  if (is_new) entry->second = add({.kind = Variable::Kind::dim, .atom = atom});
  return entry->second;
}

std::vector<size_t> Program::proofs_of(int atom) const {
  if (const auto found = proofs.find(atom); found != proofs.end()) return {found->second};
  std::vector<size_t> all;
  for (const int inner : dims->operands(atom)) {
    std::ranges::copy(proofs_of(inner), std::back_inserter(all));
  }
  return all;
}

const Function* Program::callee_of(const Line& line) const {
  if (line.code == nullptr || line.code->kind != Term::Kind::call) return nullptr;
  const Term& callee = *line.code->parts.front();
  if (!callee.is_variable()) return nullptr;
  const Variable& variable = variables[callee.number];
  return variable.kind == Variable::Kind::function ? &functions[variable.index] : nullptr;
}

std::vector<size_t> variables_in(const Lines& lines, std::vector<size_t> first) {
  std::unordered_set<size_t> seen(first.begin(), first.end());
  for (const Line& line : lines) {
    for (const Mark mark : line.marks) {
      if (seen.insert(mark.variable).second) first.push_back(mark.variable);
    }
  }
  return first;
}

std::unordered_map<size_t, size_t> last_uses_in(const Lines& lines) {
  std::unordered_map<size_t, size_t> places;
  for (size_t i = 0; i < lines.size(); ++i) {
    for (const Mark mark : lines[i].marks) {
      places[mark.variable] = i;
    }
  }
  return places;
}

const Term* assignment(TermTable& terms, const Term* target, const Term* value) {
  return terms.join({target, terms.text(" = "), value});
}

Line return_line(TermTable& terms, const Terms& results) {
  const Term* code = results.size() == 1 ? results.front()
                                         : terms.add({.kind = Term::Kind::list, .parts = results});
  return Line(code, {}, Line::Form::returns);
}

void remove_unused_lines(const Program& program, Lines& lines) {
  std::unordered_set<size_t> read;
  const auto defines_needed = [&](Mark mark) {
    return mark.use == Mark::Use::defines &&
           (read.contains(mark.variable) || !program.variables[mark.variable].is_local());
  };
  Lines kept;
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    if (line->is_pure && std::ranges::none_of(line->marks, defines_needed)) continue;
    for (const Mark mark : line->marks) {
      read.insert(mark.variable);
    }
    kept.push_back(std::move(*line));
  }
  lines.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

void settle_moves(Lines& lines) {
  struct Life {
    size_t defined_depth = 0;
    size_t last_line = 0;
    int uses_there = 0;
  };
  const std::vector<size_t> depths = loop_depths(lines);
  std::unordered_map<size_t, Life> lives;
  for (size_t i = 0; i < lines.size(); ++i) {
    for (const Mark mark : lines[i].marks) {
      Life& life = lives[mark.variable];
      if (mark.use == Mark::Use::defines) life.defined_depth = depths[i];
      life.uses_there = life.last_line == i ? life.uses_there + 1 : 1;
      life.last_line = i;
    }
  }
  for (size_t i = 0; i < lines.size(); ++i) {
    for (Mark& mark : lines[i].marks) {
      const Life& life = lives[mark.variable];
      // Arguments are evaluated in any order, so a variable that a line names twice stays.
      const bool is_last = life.last_line == i && life.uses_there == 1;
      if (mark.use == Mark::Use::may_move && !(is_last && depths[i] == life.defined_depth)) {
        mark.use = Mark::Use::reads;
      }
    }
  }
}

}  // namespace onnxconv::core
