// The variables for a function's dims, and the comments that use their names.
#include <fmt/format.h>

#include <algorithm>

#include "core/identifiers.hpp"
#include "core/ir/dim_printer.hpp"
#include "core/structure/frame.hpp"

namespace onnxconv::core {
namespace {

constexpr size_t widest_dim_in_comment = 34;

class Binder {
 public:
  Binder(Program& program, Function& function, const Frame& frame,
         const std::function<bool(size_t)>& is_own)
      : program_(program),
        terms_(*program.terms),
        table_(*program.dims),
        function_(function),
        frame_(frame),
        is_own_(is_own) {}

  void run() {
    for (const Frame::Axis& axis : frame_.axes()) {
      function_.dim_names[axis.atom] = scope_.take(root_name(axis.atom).value_or("size"));
    }
    for (Line& line : function_.lines) {
      bind_line(line);
    }
    std::ranges::stable_sort(head_, {}, [&](const Line& line) {
      const Frame::Axis* axis = frame_.axis_of(program_.variables[line.results.front()].atom);
      return axis != nullptr ? std::pair(axis->tensor, axis->axis) : std::pair(SIZE_MAX, 0);
    });
    std::ranges::move(lines_, std::back_inserter(head_));
    function_.lines = std::move(head_);
    for (const size_t index : variables_in(function_.lines)) {
      const Variable& variable = program_.variables[index];
      if (variable.kind == Variable::Kind::dim && !function_.dim_names.contains(variable.atom)) {
        function_.dim_names[variable.atom] = scope_.take(wanted_name(variable.atom));
      }
    }
    for (Line& line : function_.lines) {
      if (line.shown == nullptr || !line.shown->type.is_tensor() || !line.shown->type.shape)
        continue;
      line.shape.emplace();
      for (const Dim dim : *line.shown->type.shape) {
        line.shape->push_back(describe(dim));
      }
    }
  }

 private:
  void bind_line(Line& line) {
    is_between_blocks_ = line.closes();
    if (line.closes()) blocks_.pop_back();
    if (line.code != nullptr) {
      line.set_code(replace_terms(terms_, *line.code, [&](const Term& term) -> const Term* {
        const int atom = term.is_variable() ? program_.variables[term.number].atom : -1;
        // One that may fail has a line of its own, which must stay.
        const auto shared = program_.atoms.find(atom);
        if (shared == program_.atoms.end() || shared->second != term.number) return nullptr;
        return terms_.read(parenthesized(bind(atom)));
      }));
    }
    if (line.opens()) blocks_.emplace_back();
    lines_.push_back(std::move(line));
  }

  std::string piece(size_t variable) const { return TermTable::piece(*terms_.variable(variable)); }

  std::string define(int atom, const Term* code, bool is_at_top) {
    const size_t variable = program_.add({.kind = Variable::Kind::dim, .atom = atom});
    (is_at_top ? blocks_.front() : blocks_.back())[atom] = variable;
    (is_at_top ? head_ : lines_).emplace_back(code, std::vector{variable}).is_pure = true;
    return piece(variable);
  }

  std::string bind(int atom) {
    for (const std::map<int, size_t>& block : blocks_) {
      if (const auto found = block.find(atom); found != block.end()) return piece(found->second);
    }
    if (const Frame::Axis* axis = frame_.axis_of(atom)) {
      const Term* size = terms_.text(fmt::format(".dim({})", axis->axis));
      return define(atom, terms_.join({terms_.variable(axis->tensor), size}), true);
    }
    if (const auto quotient = frame_.quotient_of(atom)) {
      return define(atom, terms_.read(quotient->print(bind(quotient->base))), true);
    }
    const Atom& given = table_.atom(atom);
    const auto is_own = [&](int symbol) { return is_own_(program_.variable_of(symbol)); };
    const bool is_integer = !table_.is_real(given);
    const bool is_inner = frame_.gives(atom) ||
                          std::ranges::any_of(table_.symbols_of(atom), is_own) ||
                          std::ranges::any_of(program_.proofs_of(atom), is_own_);
    if (given.operation == Atom::symbol || (!is_inner && is_integer))
      return piece(program_.variable_of(atom));
    const std::string text = print_atom(table_, atom, [&](int inner) { return bind(inner); });
    return is_between_blocks_ || !is_integer ? text : define(atom, terms_.read(text), false);
  }

  // The name of the one symbol that something rests on.
  std::optional<std::string> root_name(const std::vector<int>& symbols) const {
    if (symbols.size() != 1 || table_.atom(symbols.front()).name.empty()) return std::nullopt;
    return table_.atom(symbols.front()).name;
  }
  std::optional<std::string> root_name(int atom) const {
    return root_name(table_.symbols_of(atom));
  }

  std::string wanted_name(int atom) const {
    if (const auto quotient = frame_.quotient_of(atom)) {
      return fmt::format("{}_by_{}", function_.dim_names.at(quotient->base), quotient->divisor);
    }
    const std::optional<std::string> root = root_name(atom);
    if (!root) return "size";
    const Atom& given = table_.atom(atom);
    // The plain name may be that of a smaller axis here.
    const auto is_namesake = [&](const Frame::Axis& axis) {
      return table_.atom(axis.atom).operation != Atom::symbol && root_name(axis.atom) == root;
    };
    const std::string name =
        std::ranges::any_of(frame_.axes(), is_namesake) ? "full_" + *root : *root;
    if (given.operation == OC_FLOOR_DIV && given.b.is_constant())
      return fmt::format("{}_by_{}", name, given.b.constant);
    return given.operation == Atom::symbol ? name
           : given.operation == OC_MIN     ? "clipped_" + name
                                           : name + "_size";
  }

  AxisText describe(Dim dim) const {
    bool is_clear = true;
    const std::string text = print_dim(table_, dim, [&](int atom) {
      const std::map<int, std::string>& names = function_.dim_names;
      if (const auto found = names.find(atom); found != names.end()) return found->second;
      if (const auto quotient = frame_.quotient_of(atom))
        return quotient->print(names.at(quotient->base));
      if (table_.atom(atom).operation != Atom::symbol) return std::string();
      is_clear = is_clear && root_name(atom);
      return wanted_name(atom);
    });
    const std::optional<std::string> root = root_name(table_.symbols(dim));
    const std::string vague = root ? *root + "'" : "?";
    return {is_clear && text.size() <= widest_dim_in_comment ? text : vague, vague};
  }

  Program& program_;
  TermTable& terms_;
  const DimTable& table_;
  Function& function_;
  const Frame& frame_;
  const std::function<bool(size_t)>& is_own_;
  Identifiers scope_;
  /// What is read from the parameters, before any is moved from, and the other lines.
  Lines head_;
  Lines lines_;
  /// The variables of atoms in each open block.
  std::vector<std::map<int, size_t>> blocks_{{}};
  bool is_between_blocks_ = false;
};

}  // namespace

void bind_dims(Program& program, Function& function, const Frame& frame,
               const std::function<bool(size_t)>& is_own) {
  Binder(program, function, frame, is_own).run();
}

}  // namespace onnxconv::core
