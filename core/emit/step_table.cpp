#include "core/emit/step_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/erase.hpp>

#include "core/emit/literals.hpp"
#include "core/ir/origins.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

using Kind = Term::Kind;

// Of raw text, this and the next are all that can be told. Both err on the safe side.
bool may_branch(std::string_view raw) {
  constexpr std::array doubts{"?", "&&", "||", "[&", "[=", "if (", "for (", "while ("};
  return std::ranges::any_of(
      doubts, [&](const char* doubt) { return raw.find(doubt) != std::string::npos; });
}

bool may_call(std::string raw) {
  for (const char* harmless : {"std::move(", ".dim(", "if (", "for (", "while (", "!("}) {
    boost::erase_all(raw, harmless);
  }
  return raw.find('(') != std::string::npos;
}

struct Work {
  size_t context_uses = 0;
  /// Whether each of those uses runs exactly once.
  bool is_unconditional = true;
  bool calls = false;
};

Work work_of(const Line& line) {
  Work work;
  bool branched = false;
  line.visit([&](const Term& term) {
    if (term.kind == Kind::context || term.kind == Kind::context_member) {
      ++work.context_uses;
      work.is_unconditional = !branched;
    }
    const bool is_raw = term.kind == Kind::text;
    branched = branched || (is_raw && may_branch(term.text)) || term.kind == Kind::infix;
    work.calls = work.calls || term.kind == Kind::call || (is_raw && may_call(term.text));
  });
  return work;
}

struct Row {
  const Node* node;
  size_t uses = 0;
  size_t body = 0;
};

std::string print_row(const Row& row) {
  std::vector<std::string> fields;
  if (row.node != nullptr) {
    std::vector<std::string> nodes;
    for (const Node* origin : origins(*row.node)) {
      nodes.push_back(describe(*origin));
    }
    const std::string text =
        fmt::format("{}{}", nodes.size() > 1 ? "the step that fuses " : "", fmt::join(nodes, ", "));
    fields.push_back(".nodes = " + string_literal(text));
    if (!row.node->layout.empty()) {
      fields.push_back(fmt::format(".axes = \"{}\"", fmt::join(row.node->layout, "")));
    }
  }
  if (row.uses > 1) fields.push_back(fmt::format(".uses = {}", row.uses));
  if (row.body > 0) fields.push_back(fmt::format(".body = {}", row.body));
  return fmt::format("    {{{}}},\n", fmt::join(fields, ", "));
}

Line beside(const Line& other, Line line) {
  line.node = other.node;
  line.path = other.path;
  line.side = other.side;
  line.is_glue = other.is_glue;
  return line;
}

class Counter {
 public:
  explicit Counter(Program& program) : program_(program) {}

  void add(Line line) {
    const bool closes = line.closes();
    if (closes) close();
    const Work work = work_of(line);
    line.is_counted = work.context_uses > 0 && work.is_unconditional &&
                      (line.kind == OC_LINE || line.kind == OC_LINE_OPENS);
    const bool fails_uncounted =
        line.may_fail_early || (!line.is_counted && !program_.is_dim(line) && work.calls);
    if (fails_uncounted && !closes && blocks_.back().running != line.node) {
      lines.push_back(beside(line, Line(on_steps(".step()"))));
      count(line.node, 1);
    }
    if (line.is_counted) count(line.node, work.context_uses);
    lines.push_back(std::move(line));
    if (lines.back().opens()) open();
  }

  Lines lines;
  std::vector<Row> rows;

 private:
  struct Block {
    /// The node that a failure would name now.
    const Node* running = nullptr;
    size_t row = 0;
    size_t first_line = 0;
    /// How many bodies have followed the last step.
    int bodies = 0;
  };

  const Term* on_steps(const std::string& call) const {
    TermTable& terms = *program_.terms;
    return terms.add({.kind = Kind::joined, .parts = {terms.add({Kind::steps}), terms.text(call)}});
  }

  void count(const Node* node, size_t uses) {
    rows.push_back({node, uses});
    blocks_.back().running = node;
    blocks_.back().bodies = 0;
  }

  void open() {
    blocks_.push_back({lines.back().node, rows.size(), lines.size()});
    rows.push_back({lines.back().node});
  }

  void close() {
    const Block block = blocks_.back();
    blocks_.pop_back();
    Row& row = rows[block.row];
    row.body = rows.size() - block.row - 1;
    if (row.body == 0) return rows.pop_back();
    Line enter(on_steps(fmt::format(".enter_body({})", blocks_.back().bodies++)),
               {program_.add({Variable::Kind::scope, "body"})});
    enter.node = row.node;
    enter.path = lines[block.first_line - 1].path;
    lines.insert(lines.begin() + static_cast<ptrdiff_t>(block.first_line), std::move(enter));
  }

  Program& program_;
  std::vector<Block> blocks_{{}};
};

}  // namespace

std::string count_steps(Program& program, Lines& lines, const std::string& name) {
  Counter counter(program);
  for (Line& line : lines) {
    counter.add(std::move(line));
  }
  lines = std::move(counter.lines);
  if (lines.empty()) return "";
  // An array cannot be empty.
  if (counter.rows.empty()) counter.rows.push_back({nullptr});
  std::string text = fmt::format("constexpr onnxconv::StepRow {}[] = {{\n", name);
  for (const Row& row : counter.rows) {
    text += print_row(row);
  }
  return text + "};\n";
}

}  // namespace onnxconv::core
