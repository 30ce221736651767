#include "core/emit/step_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/erase.hpp>

#include "core/emit/literals.hpp"
#include "core/identifiers.hpp"
#include "core/ir/origins.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

constexpr std::string_view context = "ctx";

// The code with blanks in place of its string literals, which hold text from the model.
std::string without_strings(std::string code) {
  bool inside = false;
  for (size_t i = 0; i < code.size(); ++i) {
    if (code[i] == '"') {
      inside = !inside;
    } else if (inside && std::exchange(code[i], ' ') == '\\' && i + 1 < code.size()) {
      code[++i] = ' ';
    }
  }
  return code;
}

std::vector<size_t> find_context(std::string_view code) {
  std::vector<size_t> places;
  for (size_t at = code.find(context); at != std::string::npos; at = code.find(context, at + 1)) {
    const size_t end = at + context.size();
    const bool starts = at == 0 || (!is_word_part(code[at - 1]) && code[at - 1] != '.');
    if (starts && (end == code.size() || !is_word_part(code[end]))) places.push_back(at);
  }
  return places;
}

// Whether what follows this code on its line runs exactly once.
bool is_unconditional(std::string_view code) {
  constexpr std::array doubts{"?", "&&", "||", "[&", "[=", "if (", "for (", "while ("};
  return std::ranges::none_of(
      doubts, [&](const char* doubt) { return code.find(doubt) != std::string::npos; });
}

bool calls_a_kernel(std::string code) {
  for (const char* harmless : {"std::move(", ".item(", ".dim(", "if (", "for (", "while (", "!("}) {
    boost::erase_all(code, harmless);
  }
  return code.find('(') != std::string::npos;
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

class Counter {
 public:
  explicit Counter(Program& program) : program_(program) {}

  void add(Line line) {
    const bool closes = line.kind == OC_LINE_CLOSES || line.kind == OC_LINE_CLOSES_AND_OPENS;
    if (closes) close();
    const std::string code = without_strings(line.text);
    const std::vector<size_t> places = find_context(code);
    const bool counts = !places.empty() && (line.kind == OC_LINE || line.kind == OC_LINE_OPENS) &&
                        is_unconditional(code.substr(0, places.back()));
    const bool fails_uncounted =
        line.may_fail_early || (!counts && !program_.is_dim(line) && calls_a_kernel(code));
    if (fails_uncounted && !closes && blocks_.back().running != line.node) {
      lines.push_back({"ctx.step();", OC_LINE, line.node});
      count(line.node, 1);
    }
    if (counts) count(line.node, places.size());
    for (auto place = places.rbegin(); place != places.rend(); ++place) {
      const size_t end = *place + context.size();
      if (!counts) line.text.insert(end, ".context()");
      if (counts && code[end] == '.') line.text.replace(end, 1, "->");
    }
    lines.push_back(std::move(line));
    if (lines.back().kind != OC_LINE && lines.back().kind != OC_LINE_CLOSES) open();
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
    const Mark variable{program_.add({Variable::Kind::helper, {"body"}})};
    const std::string text = fmt::format("const auto {} = ctx.enter_body({});", variable.text(),
                                         blocks_.back().bodies++);
    lines.insert(lines.begin() + static_cast<ptrdiff_t>(block.first_line),
                 {text, OC_LINE, row.node});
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
  if (counter.rows.empty()) return "";
  std::string text = fmt::format("constexpr onnxconv::StepRow {}[] = {{\n", name);
  for (const Row& row : counter.rows) {
    text += print_row(row);
  }
  return text + "};\n";
}

}  // namespace onnxconv::core
