#include "core/emit/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <unordered_set>

namespace onnxconv::core {
namespace {

// Literals escape control characters, so text from a model never holds these.
constexpr char mark_begin = '\1';
constexpr char mark_end = '\2';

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

std::string Mark::text() const {
  return fmt::format("{}{}{}{}", mark_begin, static_cast<char>(use), variable, mark_end);
}

std::string replace_marks(std::string_view text, const std::function<std::string(Mark)>& replace) {
  std::string result;
  for (size_t begin = text.find(mark_begin); begin != std::string_view::npos;
       begin = text.find(mark_begin)) {
    const size_t end = text.find(mark_end, begin);
    Mark mark{0, static_cast<Mark::Use>(text.at(begin + 1))};
    std::from_chars(&text.at(begin + 2), &text.at(end), mark.variable);
    result += text.substr(0, begin);
    result += replace(mark);
    text.remove_prefix(end + 1);
  }
  return result += text;
}

std::vector<Mark> find_marks(std::string_view text) {
  std::vector<Mark> marks;
  replace_marks(text, [&](Mark mark) {
    marks.push_back(mark);
    return std::string();
  });
  return marks;
}

void remove_unused_lines(const Program& program, Lines& lines) {
  std::unordered_set<size_t> read;
  const auto defines_needed = [&](Mark mark) {
    return mark.use == Mark::Use::defines &&
           (read.contains(mark.variable) || !program.variables[mark.variable].is_local());
  };
  Lines kept;
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    const std::vector<Mark> marks = find_marks(line->text);
    if (line->is_pure && std::ranges::none_of(marks, defines_needed)) continue;
    for (const Mark mark : marks) {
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
    for (const Mark mark : find_marks(lines[i].text)) {
      Life& life = lives[mark.variable];
      if (mark.use == Mark::Use::defines) life.defined_depth = depths[i];
      life.uses_there = life.last_line == i ? life.uses_there + 1 : 1;
      life.last_line = i;
    }
  }
  for (size_t i = 0; i < lines.size(); ++i) {
    lines[i].text = replace_marks(lines[i].text, [&](Mark mark) {
      const Life& life = lives[mark.variable];
      // Arguments are evaluated in any order, so a variable that a line names twice stays.
      const bool is_last = life.last_line == i && life.uses_there == 1;
      if (mark.use == Mark::Use::may_move && !(is_last && depths[i] == life.defined_depth)) {
        mark.use = Mark::Use::reads;
      }
      return mark.text();
    });
  }
}

}  // namespace onnxconv::core
