// A run of calls to one function becomes a loop.
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "core/emit/literals.hpp"
#include "core/emit/names.hpp"
#include "core/structure/merging.hpp"
#include "core/structure/shape_comments.hpp"
#include "core/structure/skeleton.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

// With fewer passes, numbers that follow no rule read better in calls than in a table.
constexpr size_t fewest_passes_with_table = 4;

// The same for results that go into arrays.
constexpr size_t fewest_collecting_passes = 8;

// For each argument that is a result of the call before, the place of that result. If there are
// none, the loop collects the results.
using Carried = std::map<size_t, size_t>;

const Term& argument(const Line& call, size_t place) { return *call.code->parts[place]; }

// By how much the number in a place grows from call to call, if always by the same.
std::optional<int64_t> growth(std::span<const Line> calls, size_t place) {
  const Term& first = argument(calls.front(), place);
  const auto is_same = [&](const Line& call) { return argument(call, place).text == first.text; };
  if (std::ranges::all_of(calls, is_same)) return 0;
  if (is_float(first)) return std::nullopt;
  const auto number = [&](size_t i) { return std::stol(argument(calls[i], place).text); };
  const int64_t step = number(1) - number(0);
  for (size_t i = 1; i < calls.size(); ++i) {
    if (step < 1 || number(i) - number(i - 1) != step) return std::nullopt;
  }
  return step;
}

class Roller {
 public:
  Roller(Program& program, Function& function)
      : program_(program),
        terms_(*program.terms),
        function_(function),
        lines_(std::move(function.lines)),
        last_uses_(last_uses_in(lines_)) {
    for (const size_t result : function.results) {
      last_uses_[result] = lines_.size();
    }
    reusable_.emplace_back(function.parameters.begin(), function.parameters.end());
  }

  void run() {
    function_.lines.clear();
    for (size_t i = 0; i < lines_.size();) {
      const size_t size = run_size(i);
      if (size > 1) {
        roll(i, size);
      } else {
        keep(renamed(lines_[i], i));
      }
      i += size;
    }
    for (size_t& result : function_.results) {
      result = renamed(result);
    }
  }

 private:
  size_t renamed(size_t variable) const {
    const auto found = renamed_.find(variable);
    return found != renamed_.end() ? found->second : variable;
  }

  const Term* moved(const Term* term) const {
    return terms_.call(terms_.text("std::move"), {term});
  }

  const Term* element(size_t array, const Term* index) const {
    return terms_.add({.kind = Term::Kind::element, .parts = {terms_.variable(array), index}});
  }

  // A line that stood at `at`, with what has taken the place of the results of loops.
  Line renamed(Line line, size_t at) const {
    if (line.code == nullptr || (renamed_.empty() && collected_.empty())) return line;
    line.set_code(replace_terms(terms_, *line.code, [&](const Term& term) -> const Term* {
      if (!term.is_variable()) return nullptr;
      const bool is_movable = term.kind == Term::Kind::movable;
      const auto found = collected_.find(term.number);
      if (found == collected_.end()) return terms_.variable(renamed(term.number), is_movable);
      const bool is_last = last_uses_.at(term.number) == at &&
                           found->second.depth == reusable_.size() && !line.opens() &&
                           std::ranges::count(lines_[at].marks, term.number, &Mark::variable) == 1;
      return is_movable && is_last ? moved(found->second.term) : found->second.term;
    }));
    return line;
  }

  void keep(Line line) {
    if (line.closes()) reusable_.pop_back();
    if (line.opens()) reusable_.emplace_back();
    if (line.results.size() == 1) reusable_.back().insert(line.results.front());
    function_.lines.push_back(std::move(line));
  }

  bool is_part(const Term& term) const {
    return term.is_variable() && program_.variables[term.number].kind == Kind::part;
  }

  // How the call in line `at` takes the results of the one before it, if it is the next pass.
  std::optional<Carried> link(size_t at) const {
    const Line& before = lines_[at - 1];
    const Function* first = program_.callee_of(before);
    const Function* second = program_.callee_of(lines_[at]);
    if (first == nullptr || second == nullptr || first->original != second->original)
      return std::nullopt;
    Carried carried;
    std::set<size_t> taken;
    for (size_t place = 1; place < before.code->parts.size(); ++place) {
      const Term& given = argument(lines_[at], place);
      if (&given == &argument(before, place) || !given.is_variable() || is_part(given)) continue;
      const auto result = std::ranges::find(before.results, given.number);
      if (result == before.results.end() || !program_.is_value(*result) ||
          last_uses_.at(*result) != at)
        return std::nullopt;
      carried[place] = static_cast<size_t>(result - before.results.begin());
      taken.insert(*result);
    }
    const bool takes_each_once =
        carried.size() == before.results.size() && taken.size() == carried.size();
    const auto stays_here = [&](size_t result) { return last_uses_.at(result) < lines_.size(); };
    const bool collects = carried.empty() && std::ranges::all_of(before.results, stays_here) &&
                          std::ranges::all_of(lines_[at].results, stays_here);
    return takes_each_once || collects ? std::optional(carried) : std::nullopt;
  }

  size_t run_size(size_t begin) const {
    const std::optional<Carried> carried =
        begin + 1 < lines_.size() ? link(begin + 1) : std::nullopt;
    size_t size = 1;
    while (carried && begin + size < lines_.size() && link(begin + size) == carried) {
      ++size;
    }
    while (size > 1 && size < fewest_passes_with_table &&
           !is_regular(std::span(lines_).subspan(begin, size))) {
      --size;
    }
    if (size == 1) return size;
    // Each value that is handed on takes two more lines.
    const bool collects = carried->empty() && !lines_[begin].results.empty();
    return size >= (collects ? fewest_collecting_passes : carried->size() + 1) ? size : 1;
  }

  bool is_regular(std::span<const Line> calls) const {
    for (size_t place = 1; place < calls.front().code->parts.size(); ++place) {
      const Term& first = argument(calls.front(), place);
      if (first.kind != Term::Kind::number) continue;
      const std::optional<int64_t> step = growth(calls, place);
      if (!step || (*step != 0 && !program_.number_roles[first.number].is_index)) return false;
    }
    return true;
  }

  // These loops never lie in each other, so they can share their variables.
  size_t helper(const std::string& word) {
    const auto [entry, is_new] = helpers_.try_emplace(word);
    if (is_new) entry->second = program_.add({Kind::helper, word});
    return entry->second;
  }

  void add_raw(Terms parts, std::vector<size_t> results = {}, int32_t kind = OC_LINE) {
    function_.lines.emplace_back(terms_.join(std::move(parts)), std::move(results), Line::Form::raw)
        .kind = kind;
  }

  // The variable that holds a carried value: the one that has it already, if that is free.
  size_t carrier(size_t at, size_t place, size_t last_result) {
    const Line& call = lines_[at];
    const size_t given = argument(call, place).number;
    size_t variable = renamed(given);
    const bool is_free = last_uses_.at(given) == at && reusable_.back().contains(variable) &&
                         std::ranges::count(call.marks, given, &Mark::variable) == 1;
    if (!is_free) {
      keep(renamed(Line(terms_.variable(given, true), {last_result}), at));
      variable = last_result;
    }
    function_.carried.insert(variable);
    return renamed_[last_result] = variable;
  }

  // Declares an array for each result, and gives its entry for one pass.
  Terms collect(std::span<const Line> calls, size_t counter) {
    Terms entries;
    for (size_t position = 0; position < calls.front().results.size(); ++position) {
      const Variable& first = program_.variables[calls.front().results[position]];
      const std::string type = first.value != nullptr ? spell_type(first.value->type) : "int64_t";
      const size_t array = program_.add(
          {.kind = Kind::helper, .index = calls.front().results[position], .is_array = true});
      add_raw({terms_.text(fmt::format("std::array<{}, {}> ", type, calls.size())),
               terms_.variable(array), terms_.text("{};")},
              {array});
      for (size_t i = 0; i < calls.size(); ++i) {
        collected_[calls[i].results[position]] = {element(array, terms_.text(std::to_string(i))),
                                                  reusable_.size()};
      }
      entries.push_back(element(array, terms_.variable(counter)));
    }
    return entries;
  }

  const Term* number_in_loop(std::span<const Line> calls, size_t place, const Term* counter) {
    const Term& first = argument(calls.front(), place);
    const std::optional<int64_t> step = growth(calls, place);
    if (step == 0) return &first;
    if (step) {
      Terms parts{counter};
      if (*step > 1) parts.insert(parts.begin(), terms_.text(fmt::format("{} * ", *step)));
      // A function that holds more layers than this loop may be equal to others, which start later.
      if (first.text != "0" || function_.reason == Reason::shape)
        parts.insert(parts.end(), {terms_.text(" + "), &first});
      return terms_.join(std::move(parts));
    }
    Words values;
    for (const Line& call : calls) {
      values.push_back(argument(call, place).text);
    }
    const std::string& name = program_.number_roles[first.number].name;
    const size_t table = program_.add({Kind::helper, plural(name)});
    add_raw({terms_.text("constexpr std::array "), terms_.variable(table),
             terms_.text(fmt::format("{{{}}};", fmt::join(values, ", ")))},
            {table});
    return element(table, counter);
  }

  void roll(size_t begin, size_t size) {
    const std::span<const Line> calls = std::span(lines_).subspan(begin, size);
    const size_t counter = helper("i");
    Line pass = renamed(calls.front(), begin);
    Terms parts = pass.code->parts;
    const Carried carried = *link(begin + 1);
    Terms targets = carried.empty() ? collect(calls, counter) : Terms(pass.results.size());
    for (const auto& [place, result] : carried) {
      targets[result] = terms_.variable(carrier(begin, place, calls.back().results[result]));
      parts[place] = moved(targets[result]);
    }
    bool counts = carried.empty() && !targets.empty();
    for (size_t place = 1; place < parts.size(); ++place) {
      if (parts[place]->kind != Term::Kind::number) continue;
      parts[place] = number_in_loop(calls, place, terms_.variable(counter));
      counts = counts || parts[place]->kind != Term::Kind::number;
    }
    open_loop(calls, counter, counts, parts);

    std::vector<const Line*> all;
    for (const Line& call : calls) {
      all.push_back(&call);
    }
    pass.shape = common_shape(all);
    const Term* call = terms_.add({.kind = Term::Kind::call, .parts = std::move(parts)});
    if (targets.size() == 1) pass.results.clear();
    pass.set_code(targets.size() == 1 ? assignment(terms_, targets.front(), call) : call);
    function_.lines.push_back(pass);
    for (size_t i = 0; i < pass.results.size(); ++i) {
      function_.lines.emplace_back(
          assignment(terms_, targets[i],
                     terms_.variable(pass.results[i], program_.is_value(pass.results[i]))));
    }
    add_raw({terms_.text("}")}, {}, OC_LINE_CLOSES);
  }

  // Joins the weights of the calls into an array, and puts its entry among the call's `parts`.
  void open_loop(std::span<const Line> calls, size_t counter, bool counts, Terms& parts) {
    constexpr size_t weights_place = 2;
    const Term* index = terms_.variable(counter);
    if (parts.size() > weights_place && is_part(*parts[weights_place])) {
      const Term* array = parts[weights_place];
      for (const Line& call : calls.subspan(1)) {
        program_.variables[array->number].callees.push_back(
            program_.variables[argument(call, weights_place).number].callees.front());
      }
      if (!counts) {
        const size_t entry = helper("layer");
        parts[weights_place] = terms_.variable(entry);
        return add_raw({terms_.text("for (const auto& "), parts[weights_place], terms_.text(" : "),
                        array, terms_.text(") {")},
                       {entry}, OC_LINE_OPENS_LOOP);
      }
      parts[weights_place] = element(array->number, index);
    }
    add_raw({terms_.text("for (int "), index, terms_.text(" = 0; "), index,
             terms_.text(fmt::format(" < {}; ++", calls.size())), index, terms_.text(") {")},
            {counter}, OC_LINE_OPENS_LOOP);
  }

  Program& program_;
  TermTable& terms_;
  Function& function_;
  const Lines lines_;
  std::map<std::string, size_t> helpers_;
  std::unordered_map<size_t, size_t> last_uses_;
  /// For the result of a loop's last call, the variable that carries it.
  std::unordered_map<size_t, size_t> renamed_;
  struct Entry {
    const Term* term;
    size_t depth;
  };
  /// For a result that a loop has put into an array, its entry there.
  std::unordered_map<size_t, Entry> collected_;
  /// For each open block, the variables that a loop in it may take over.
  std::vector<std::set<size_t>> reusable_;
};

}  // namespace

void roll_loops(Program& program, Function& function) { Roller(program, function).run(); }

}  // namespace onnxconv::core
