// Moves the chosen blocks into functions, and finds their parameters and results.
#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/identifiers.hpp"
#include "core/structure/blocks.hpp"
#include "core/structure/frame.hpp"
#include "core/structure/merging.hpp"
#include "core/structure/skeleton.hpp"
#include "core/structure/structure.hpp"

namespace onnxconv::core {
namespace {

using Kind = Variable::Kind;

// Each step gets members of its own, so two blocks are equal whether or not they share a weight.
void separate_weights(Program& program, Line& line) {
  if (line.code == nullptr) return;
  std::unordered_map<size_t, size_t> uses;
  line.set_code(replace_terms(*program.terms, *line.code, [&](const Term& term) -> const Term* {
    if (!term.is_variable() || !program.variables[term.number].is_member()) return nullptr;
    const auto [entry, is_new] = uses.try_emplace(term.number);
    if (is_new) {
      Variable use = program.variables[term.number];
      use.index = term.number;
      use.callee = line.call() != nullptr && is_identifier(line.call()->callee())
                       ? line.call()->callee()
                       : "";
      entry->second = program.add(std::move(use));
    }
    return program.terms->variable(entry->second);
  }));
}

// `state.layers[3].key`, in which the number may become a parameter.
void spell_slots(Program& program, Line& line) {
  if (line.code == nullptr) return;
  TermTable& terms = *program.terms;
  line.set_code(replace_terms(terms, *line.code, [&](const Term& term) -> const Term* {
    const Slot* slot = term.is_variable() ? program.variables[term.number].slot : nullptr;
    if (slot == nullptr) return nullptr;
    const Term* owner = terms.variable(program.holders[slot->holder]);
    if (slot->layer) {
      const Term* index =
          number_term(program, std::to_string(*slot->layer), {"index", false, true});
      owner = terms.add({.kind = Term::Kind::element,
                         .parts = {terms.join({owner, terms.text(".layers")}), index}});
    }
    const Term* member = terms.join({owner, terms.text("." + slot->field)});
    return term.kind == Term::Kind::movable ? terms.call(terms.text("std::move"), {member})
                                            : member;
  }));
}

struct Cut {
  Range lines;
  Reason reason;
  Path path{};
  std::string label{};
  /// Its only result, if it has one.
  const Value* shown = nullptr;
};

// Each comes before those inside it.
std::vector<Cut> find_cuts(const Program& program) {
  const Flow flow(program);
  BlockMaker maker(flow);
  Block forward = find_blocks(maker);
  choose_functions(maker, forward);
  std::vector<Cut> cuts;
  for (std::vector pending{&forward}; !pending.empty();) {
    Block& block = *pending.back();
    pending.pop_back();
    if (block.is_function) {
      cuts.push_back({block.lines, block.reason, block.path,
                      block.label.empty() ? describe_block(flow, block.lines) : block.label});
      const std::vector<size_t> results = flow.results(block.lines);
      if (results.size() == 1) cuts.back().shown = program.variables[results.front()].value;
    }
    for (Block& child : block.children) {
      pending.push_back(&child);
    }
  }
  for (size_t i = 0; i < program.forward.size(); ++i) {
    if (!program.forward[i].is_glue) continue;
    if (i == 0 || !program.forward[i - 1].is_glue) cuts.push_back({{i, i}, Reason::glue});
    ++cuts.back().lines.end;
  }
  std::ranges::stable_sort(
      cuts, {}, [](const Cut& cut) { return std::pair(cut.lines.begin, ~cut.lines.end); });
  return cuts;
}

class Outliner {
 public:
  explicit Outliner(Program& program) : program_(program), cuts_(find_cuts(program)) {
    lines_ = std::exchange(program.forward, {});
    for (size_t i = 0; i < lines_.size(); ++i) {
      for (const size_t result : lines_[i].results) {
        defined_at_[result] = i;
      }
    }
  }

  void run() {
    outline({{0, lines_.size()}, Reason::none});
    find_results();
  }

 private:
  // Gives the line that calls it, as yet without the results.
  Line outline(const Cut& cut) {
    const bool is_forward = cut.reason == Reason::none;
    const Line& first = lines_[std::min(cut.lines.begin, lines_.size() - 1)];
    const bool is_in_body = first.node != nullptr && first.node->graph->owner != nullptr;
    Function function{.reason = cut.reason, .path = cut.path, .label = cut.label};
    for (size_t i = cut.lines.begin; i < cut.lines.end;) {
      if (next_ < cuts_.size() && cuts_[next_].lines.begin == i) {
        i = cuts_[next_].lines.end;
        function.lines.push_back(outline(cuts_[next_++]));
      } else {
        function.lines.push_back(std::move(lines_[i++]));
      }
    }
    const std::function<bool(size_t)> is_own = [&](size_t variable) {
      const auto found = defined_at_.find(variable);
      return is_forward || (found != defined_at_.end() && found->second >= cut.lines.begin &&
                            found->second < cut.lines.end);
    };
    // Checks compare the sizes, and so cannot take one for another.
    const bool trusts_sizes = !is_forward && cut.reason != Reason::glue;
    bind_dims(program_, function,
              Frame(program_, trusts_sizes ? sized_tensors(function, is_own, is_in_body)
                                           : std::vector<size_t>()),
              is_own);
    for (Line& line : function.lines) {
      spell_slots(program_, line);
      split_numbers(program_, line);
    }
    if (!is_forward) find_parameters(function, is_own);
    Line call = add(std::move(function));
    call.shown = cut.shown;
    return call;
  }

  std::vector<size_t> sized_tensors(const Function& function,
                                    const std::function<bool(size_t)>& is_own,
                                    bool is_in_body) const {
    std::vector<size_t> tensors = variables_in(function.lines);
    std::erase_if(tensors, [&](size_t index) {
      const Variable& variable = program_.variables[index];
      if (variable.value == nullptr || variable.is_member() || is_own(index)) return true;
      // An input that one body reads has its declared sizes only in that body.
      return !is_in_body && program_.ports->is_checked_in_body(*variable.value);
    });
    return tensors;
  }

  // The holders, then tensors in the order of their first use, and then dims.
  void find_parameters(Function& function, const std::function<bool(size_t)>& is_own) const {
    std::unordered_set<size_t> known;
    for (const Line& line : function.lines) {
      for (const Mark mark : line.marks) {
        const Kind kind = program_.variables[mark.variable].kind;
        const bool is_passed = kind == Kind::value || kind == Kind::dim || kind == Kind::holder;
        if (known.insert(mark.variable).second && is_passed && mark.use != Mark::Use::defines &&
            !is_own(mark.variable)) {
          function.parameters.push_back(mark.variable);
        }
      }
    }
    std::ranges::stable_sort(function.parameters, {}, [&](size_t variable) {
      const Kind kind = program_.variables[variable].kind;
      return kind == Kind::holder ? 0 : kind == Kind::value ? 1 : 2;
    });
  }

  Line add(Function function) {
    TermTable& terms = *program_.terms;
    function.original = program_.functions.size();
    function.name = program_.add({.kind = Kind::function, .index = function.original});
    Terms arguments;
    for (const size_t variable : function.parameters) {
      arguments.push_back(terms.variable(variable, program_.is_value(variable)));
    }
    Line call(terms.call(terms.variable(function.name), arguments));
    program_.functions.push_back(std::move(function));
    return call;
  }

  // A function returns what it defines and a function around it reads.
  void find_results() {
    std::vector<Function>& functions = program_.functions;
    std::unordered_map<size_t, size_t> makers;
    std::vector<Line*> calls(functions.size());
    std::vector<size_t> callers(functions.size());
    for (size_t index = 0; index < functions.size(); ++index) {
      for (Line& line : functions[index].lines) {
        for (const size_t result : line.results) {
          makers[result] = index;
        }
        if (const Function* callee = program_.callee_of(line)) {
          calls[callee->original] = &line;
          callers[callee->original] = index;
        }
      }
    }
    std::vector<std::set<size_t>> needed(functions.size());
    for (size_t index = 0; index < functions.size(); ++index) {
      const std::unordered_set<size_t> given(functions[index].parameters.begin(),
                                             functions[index].parameters.end());
      for (const size_t variable : variables_in(functions[index].lines)) {
        const auto maker = makers.find(variable);
        if (maker == makers.end() || given.contains(variable)) continue;
        for (size_t inner = maker->second; inner != index; inner = callers[inner]) {
          needed[inner].insert(variable);
        }
      }
    }
    for (size_t index = 0; index + 1 < functions.size(); ++index) {
      functions[index].results.assign(needed[index].begin(), needed[index].end());
      calls[index]->results = functions[index].results;
      calls[index]->set_code(calls[index]->code);
    }
    for (Function& function : functions) {
      remove_unread_dims(function);
      // A dim may only pass through it, from a callee to the caller.
      for (const size_t result : function.results) {
        const Variable& variable = program_.variables[result];
        if (variable.kind == Kind::dim)
          function.dim_names.try_emplace(variable.atom, variable.word);
      }
    }
  }

  // Callees that read a size from their own tensors leave its variable without a use.
  void remove_unread_dims(Function& function) const {
    std::unordered_set<size_t> read(function.results.begin(), function.results.end());
    for (const Line& line : function.lines) {
      for (const Mark mark : line.marks) {
        if (mark.use != Mark::Use::defines) read.insert(mark.variable);
      }
    }
    std::erase_if(function.lines, [&](const Line& line) {
      return program_.is_dim(line) && !read.contains(line.results.front());
    });
  }

  Program& program_;
  std::vector<Cut> cuts_;
  size_t next_ = 0;
  Lines lines_;
  std::unordered_map<size_t, size_t> defined_at_;
};

}  // namespace

void make_functions(Program& program) {
  for (Line& line : program.forward) {
    separate_weights(program, line);
    split_numbers(program, line);
  }
  Outliner(program).run();
  merge_functions(program);
}

}  // namespace onnxconv::core
