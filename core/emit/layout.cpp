#include "core/emit/layout.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

namespace onnxconv::core {
namespace {

constexpr size_t page_width = 120;

struct Break {
  size_t position;
  int cost;
};

// A break after a comma costs its depth in brackets, and any other far more.
constexpr int cost_after_assignment = 4;
constexpr int cost_inside_option = 20;
constexpr int cost_inside_formula = 40;

// The spaces outside string literals.
std::vector<Break> find_breaks(std::string_view code) {
  std::vector<Break> breaks;
  int depth = 0;
  std::optional<int> lambda_depth;
  bool in_string = false;
  for (size_t i = 0; i < code.size(); ++i) {
    const char c = code[i];
    if (in_string && c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (!lambda_depth && code.substr(i).starts_with("[](")) lambda_depth = depth;
    depth += static_cast<int>(c == '(' || c == '{' || c == '[') -
             static_cast<int>(c == ')' || c == '}' || c == ']');
    if (c == '}' && lambda_depth == depth) lambda_depth.reset();
    if (c != ' ' || i == 0) continue;
    const char before = code[i - 1];
    const bool assigns = before == '=' && i > 1 && code[i - 2] == ' ';
    breaks.push_back({i, depth + (lambda_depth    ? cost_inside_formula + (before == ',' ? 0 : 4)
                                  : before == ',' ? 0
                                  : assigns && depth == 0 ? cost_after_assignment
                                  : assigns               ? cost_inside_option
                                                          : cost_inside_formula)});
  }
  return breaks;
}

// Up to the last space that fits. A word that is too long is cut between two characters of UTF-8.
size_t first_line_size(std::string_view text, size_t room) {
  if (text.size() <= room) return text.size();
  if (const size_t space = text.rfind(' ', room); space != std::string_view::npos) return space;
  size_t size = room;
  while (size + 3 > room && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U) {
    --size;
  }
  return size;
}

}  // namespace

std::string lay_out(size_t depth, std::string_view code, std::string_view comment) {
  const std::string indent(std::min(2 * depth, page_width / 2), ' ');
  const std::vector<Break> breaks = find_breaks(code);
  auto next = breaks.begin();
  std::string text = indent;
  size_t begin = 0;
  size_t room = page_width - indent.size();
  const std::string after = comment.empty() ? "" : fmt::format("  // {}", comment);
  const size_t reserved = after.size() <= page_width / 2 ? after.size() : 0;
  while (code.size() - begin + reserved > room && next != breaks.end()) {
    auto best = next;
    for (auto other = next; other != breaks.end() && other->position - begin <= room; ++other) {
      // A break in the first fifth would leave the rest as long as it was.
      const int allowance = 5 * (best->position - begin) < room ? 2 : 0;
      if (other->cost <= best->cost + allowance) best = other;
    }
    // A comment can go above, and so is not worth an ugly break.
    if (code.size() - begin <= room && best->cost > 2) break;
    text += fmt::format("{}\n{}    ", code.substr(begin, best->position - begin), indent);
    begin = best->position + 1;
    next = best + 1;
    room = page_width - indent.size() - 4;
  }
  text += code.substr(begin);
  if (after.empty() || code.size() - begin + after.size() <= room) return text + after + '\n';
  return lay_out_comment(indent + "// ", comment) +
         (reserved > 0 ? lay_out(depth, code) : text + '\n');
}

std::string lay_out_struct(size_t depth, const std::string& name,
                           const std::vector<std::string>& members) {
  constexpr size_t most_members = 400;
  constexpr size_t members_in_a_base = 100;
  if (members.size() <= most_members) {
    return fmt::format("{}{}", lay_out(depth, fmt::format("struct {} {{", name)),
                       fmt::join(members, ""));
  }
  std::string text;
  std::vector<std::string> bases;
  for (std::span rest(members); !rest.empty();) {
    const std::span some = rest.first(std::min(rest.size(), members_in_a_base));
    bases.push_back(fmt::format("{}_part{}", name, bases.size() + 1));
    text += lay_out_struct(depth, bases.back(), {some.begin(), some.end()}) + lay_out(depth, "};") +
            "\n";
    rest = rest.subspan(some.size());
  }
  return text + lay_out(depth, fmt::format("struct {} : {} {{", name, fmt::join(bases, ", ")));
}

std::string lay_out_comment(std::string_view prefix, std::string_view text) {
  const size_t room = page_width - prefix.size() - std::string_view(" .").size();
  std::string result;
  while (!text.empty()) {
    const size_t size = first_line_size(text, room);
    // A backslash at the end of a line would make the next one a comment too.
    const std::string_view line = text.substr(0, size);
    const size_t last = line.find_last_not_of(' ');
    const bool splices = last != std::string_view::npos && line[last] == '\\';
    result += fmt::format("{}{}{}\n", prefix, line, splices ? " ." : "");
    text.remove_prefix(size);
    if (text.starts_with(' ')) text.remove_prefix(1);
  }
  return result;
}

}  // namespace onnxconv::core
