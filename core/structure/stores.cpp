#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/structure/steps.hpp"
#include "core/structure/structure.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

struct Assignment {
  size_t target;
  const Term* value;
};

// `variable = value`, as we write it or as Emitter::assign does.
std::optional<Assignment> as_assignment(TermTable& terms, const Line& line) {
  if (line.code == nullptr || line.code->kind != Term::Kind::joined) return std::nullopt;
  const Terms& parts = line.code->parts;
  const bool is_raw = line.form == Line::Form::raw;
  if (parts.size() != (is_raw ? 4 : 3) || !parts[0]->is_variable() ||
      parts[1] != terms.text(" = ") || (is_raw && parts[3] != terms.text(";"))) {
    return std::nullopt;
  }
  return Assignment{parts[0]->number, parts[2]};
}

class Placer {
 public:
  explicit Placer(Program& program)
      : program_(program), terms_(*program.terms), lines_(program.forward) {
    for (const size_t input : program.inputs) {
      const Slot* slot = program.variables[input].slot;
      if (slot != nullptr) input_of_[slot] = input;
      if (slot != nullptr && slot->is_set_last) never_moved_.insert(input);
    }
  }

  void run() {
    keep_what_branches_leave_empty();
    store_in_branches();
    copy_slots_first();
    raise();
    fold();
    settle_slot_moves();
  }

 private:
  std::optional<Assignment> as_store(const Line& line) const {
    const std::optional<Assignment> found = as_assignment(terms_, line);
    return found && slot_of(found->target) != nullptr ? found : std::nullopt;
  }

  const Slot* slot_of(size_t variable) const { return program_.variables[variable].slot; }

  std::optional<size_t> paired_input(size_t target) const {
    const auto found = input_of_.find(slot_of(target));
    return found != input_of_.end() ? std::optional(found->second) : std::nullopt;
  }

  std::vector<std::vector<size_t>> find_mentions() const {
    std::vector<std::vector<size_t>> mentions(program_.variables.size());
    for (size_t i = 0; i < lines_.size(); ++i) {
      for (const Mark mark : lines_[i].marks) {
        mentions[mark.variable].push_back(i);
      }
    }
    return mentions;
  }

  // On the host it is a literal, and on a device a weight.
  bool is_empty_constant(const Term& term, const std::string& shape) const {
    if (term.callee() == "tensor") {
      return term.parts.back() == terms_.text("{}") && term.parts[2] == terms_.text(shape);
    }
    if (!term.is_variable() || program_.variables[term.number].kind != Kind::weight) return false;
    const Type& type = program_.variables[term.number].value->type;
    std::vector<int64_t> sizes;
    for (const Dim size : *type.shape) {
      sizes.push_back(size.constant);
    }
    return !type.device.empty() && fmt::format("{{{}}}", fmt::join(sizes, ", ")) == shape;
  }

  // See Slot::unchanged.
  void keep_what_branches_leave_empty() {
    const auto mentions = find_mentions();
    for (const Line& line : lines_) {
      const std::optional<Assignment> store = as_store(line);
      if (!store || !store->value->is_variable() || !paired_input(store->target)) continue;
      const size_t variable = store->value->number;
      const Value& value = *program_.variables[variable].value;
      if (!value.uses.empty() || value.output_uses > 1) continue;
      for (const size_t at : mentions[variable]) {
        const std::optional<Assignment> given = as_assignment(terms_, lines_[at]);
        if (!given || given->target != variable ||
            !is_empty_constant(*given->value, slot_of(store->target)->unchanged)) {
          continue;
        }
        lines_[at].form = Line::Form::step;
        lines_[at].set_code(assignment(terms_, terms_.variable(variable),
                                       terms_.variable(*paired_input(store->target))));
      }
    }
  }

  // For each line, the end of the `if` and `else` at the top of `forward` if it is among the
  // assignments that end one of their blocks, and otherwise 0.
  std::vector<size_t> find_tails() const {
    std::vector<size_t> tails(lines_.size());
    std::vector<size_t> pending;
    size_t depth = 0;
    bool is_loop = false;
    for (size_t i = 0; i < lines_.size(); ++i) {
      const Line& line = lines_[i];
      if (line.closes() && --depth == 0 && !is_loop) {
        for (size_t at = i - 1; as_assignment(terms_, lines_[at]); --at) {
          pending.push_back(at);
        }
      }
      if (depth == 0 && !line.opens()) {
        for (const size_t at : std::exchange(pending, {})) {
          tails[at] = i;
        }
      }
      if (line.opens() && depth++ == 0) is_loop = line.kind == OC_LINE_OPENS_LOOP;
    }
    return tails;
  }

  // Where the branches of an If assign to a variable that is only stored, they store instead.
  void store_in_branches() {
    const auto mentions = find_mentions();
    const std::vector<size_t> tails = find_tails();
    std::vector<bool> is_dropped(lines_.size());
    for (size_t i = 0; i < lines_.size(); ++i) {
      const std::optional<Assignment> store = as_store(lines_[i]);
      if (!store || !store->value->is_variable() || slot_of(store->target)->is_set_last) continue;
      const std::vector<size_t>& all = mentions[store->value->number];
      if (all.size() < 3 || lines_[all.front()].code != nullptr || all.back() != i) continue;
      const std::span between(all.begin() + 1, all.end() - 1);
      const size_t end = tails[between.front()];
      const std::optional<size_t> input = paired_input(store->target);
      const auto assigns = [&](size_t at) {
        return tails[at] == end &&
               as_assignment(terms_, lines_[at])->target == store->value->number;
      };
      if (end == 0 || !std::ranges::all_of(between, assigns)) continue;
      if (input && mentions[*input].back() > end) continue;
      for (const size_t at : between) {
        const Term* value = as_assignment(terms_, lines_[at])->value;
        lines_[at].form = Line::Form::step;
        lines_[at].set_code(assignment(terms_, terms_.variable(store->target), value));
      }
      is_dropped[all.front()] = is_dropped[i] = true;
    }
    drop(is_dropped);
  }

  void drop(const std::vector<bool>& is_dropped) {
    Lines kept;
    for (size_t i = 0; i < lines_.size(); ++i) {
      if (!is_dropped[i]) kept.push_back(std::move(lines_[i]));
    }
    lines_ = std::move(kept);
  }

  // An input that becomes another's output is read before any of the assignments beside it.
  void copy_slots_first() {
    Lines result;
    size_t first = 0;
    for (Line& line : lines_) {
      const std::optional<Assignment> given = as_assignment(terms_, line);
      if (!given) first = result.size() + 1;
      if (given && given->value->is_variable() && slot_of(given->value->number) != nullptr) {
        if (paired_input(given->target) == given->value->number) {
          never_moved_.insert(given->value->number);
          continue;
        }
        const size_t copy = program_.add(
            {.kind = Kind::value, .value = program_.variables[given->value->number].value});
        Line reading(given->value, {copy});
        reading.node = line.node;
        reading.path = line.path;
        result.insert(result.begin() + static_cast<ptrdiff_t>(first++), std::move(reading));
        line.form = Line::Form::step;
        line.set_code(
            assignment(terms_, terms_.variable(given->target), terms_.variable(copy, true)));
      }
      result.push_back(std::move(line));
    }
    lines_ = std::move(result);
  }

  // The last line of the step that line `at` lies in, in the body that `store` ends.
  size_t end_of_step(size_t at, const Line& store) const {
    const Node* node = enclosing(lines_[at].node, store.node);
    while (node != nullptr && enclosing(lines_[at + 1].node, store.node) == node) {
      ++at;
    }
    return at;
  }

  void raise() {
    std::unordered_map<size_t, size_t> last_mentions;
    std::vector<Lines> after(lines_.size());
    std::vector<bool> is_store(lines_.size());
    // For each open block, the last of the lines that begin it: its head, and the checks.
    std::vector<size_t> starts{0};
    for (size_t i = 0; i < lines_.size(); ++i) {
      Line& line = lines_[i];
      if (line.closes()) starts.pop_back();
      if (line.opens()) starts.push_back(i);
      if (line.is_glue) starts.back() = i;
      const std::optional<Assignment> store = as_store(line);
      if (!store) {
        for (const Mark mark : line.marks) {
          last_mentions[mark.variable] = i;
        }
        continue;
      }
      if (slot_of(store->target)->is_set_last) continue;
      size_t at = starts.back();
      for (const Mark mark : line.marks) {
        // A dim is worked out where it is needed, from symbols that may come later.
        at = std::max(at, program_.variables[mark.variable].kind == Kind::dim
                              ? i - 1
                              : last_mentions[mark.variable]);
      }
      if (const auto input = paired_input(store->target)) at = std::max(at, last_mentions[*input]);
      if (i == 0 || is_store[at]) continue;
      at = end_of_step(at, line);
      if (const Node* node = enclosing(lines_[at].node, line.node)) {
        line.node = node;
        line.path = lines_[at].path;
        line.side = lines_[at].side;
      } else {
        line.is_glue = line.marks.size() == 1;
      }
      is_store[i] = true;
      after[at].push_back(line);
    }
    Lines result;
    for (size_t i = 0; i < lines_.size(); ++i) {
      if (!is_store[i]) result.push_back(std::move(lines_[i]));
      std::ranges::move(after[i], std::back_inserter(result));
    }
    lines_ = std::move(result);
  }

  // A result that is only stored needs no variable.
  void fold() {
    const auto mentions = find_mentions();
    std::vector<bool> is_dropped(lines_.size());
    for (size_t i = 1; i < lines_.size(); ++i) {
      const std::optional<Assignment> store = as_store(lines_[i]);
      Line& before = lines_[i - 1];
      if (!store || !store->value->is_variable() || before.code == nullptr ||
          before.results != std::vector{store->value->number} ||
          mentions[store->value->number].size() != 2) {
        continue;
      }
      before.results.clear();
      before.is_pure = false;
      before.set_code(assignment(terms_, terms_.variable(store->target), before.code));
      is_dropped[i] = true;
    }
    drop(is_dropped);
  }

  // A function cannot tell which use of a slot is the last, so that is decided here.
  void settle_slot_moves() {
    Lines settled = lines_;
    settle_moves(settled);
    for (size_t i = 0; i < lines_.size(); ++i) {
      if (lines_[i].code == nullptr) continue;
      lines_[i].set_code(
          replace_terms(terms_, *lines_[i].code, [&](const Term& term) -> const Term* {
            if (term.kind != Term::Kind::movable || slot_of(term.number) == nullptr) return nullptr;
            const auto mark = std::ranges::find(settled[i].marks, term.number, &Mark::variable);
            const bool moves =
                mark->use == Mark::Use::may_move && !never_moved_.contains(term.number);
            return terms_.variable(term.number, moves);
          }));
    }
  }

  Program& program_;
  TermTable& terms_;
  Lines& lines_;
  std::unordered_map<const Slot*, size_t> input_of_;
  /// The inputs that some path, or a failure, leaves in the state.
  std::unordered_set<size_t> never_moved_;
};

}  // namespace

void place_stores(Program& program) {
  if (!program.holders.empty()) Placer(program).run();
}

}  // namespace onnxconv::core
