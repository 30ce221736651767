// The part of StepWriter that turns dims into integer variables and arithmetic.
#include <fmt/ranges.h>

#include <algorithm>

#include "core/emit/literals.hpp"
#include "core/emit/step_writer.hpp"
#include "core/error.hpp"
#include "core/ir/dim_printer.hpp"
#include "core/ir/term_printer.hpp"

namespace onnxconv::core {
namespace {

// An expression that is wider than this, with short names, gets a variable of its own.
constexpr size_t widest_inline_dim = 16;
constexpr size_t longest_name_in_message = 60;

size_t width(const Term& term) {
  const auto short_name = [](const Term& part) {
    return part.is_variable() ? std::optional<std::string>("abcd") : std::nullopt;
  };
  return print_term(term, short_name).size();
}

bool compares(const Atom& atom) { return atom.operation == OC_EQUAL || atom.operation == OC_LESS; }

}  // namespace

const Term* StepWriter::name_for_messages(const std::string& name) {
  return terms_.add({Term::Kind::string, string_literal(name.substr(0, longest_name_in_message))});
}

const Term* StepWriter::member_call(const Term* tensor, const std::string& call) {
  return terms_.add({.kind = Term::Kind::joined, .parts = {tensor, terms_.text("." + call)}});
}

const Term* StepWriter::size_of(const Atom& symbol, const Term* tensor, int64_t axis) {
  const Term* size = member_call(tensor, fmt::format("dim({})", axis));
  return symbol.fits_int32 ? call("int32_dim", {size}) : size;
}

const Term* StepWriter::define_dim(int atom, std::string word, const Term* code) {
  const size_t variable =
      program_.add({.kind = Variable::Kind::dim, .word = std::move(word), .atom = atom});
  atoms_[atom] = variable;
  if (model_.dims.atom(atom).operation == Atom::symbol) program_.atoms[atom] = variable;
  blocks_.back().push_back(atom);
  add_line(Line(code, {variable}), nullptr, true);
  return terms_.variable(variable);
}

// Whether an atom cannot fail, so that each function may work it out where it needs it.
bool StepWriter::may_wait(int atom) const {
  const DimTable& table = model_.dims;
  const Atom& given = table.atom(atom);
  if (given.operation == Atom::symbol) return atoms_.contains(atom);
  const auto is_known = [&](int symbol) { return atoms_.contains(symbol); };
  if (compares(given) || !std::ranges::all_of(table.symbols(given.a), is_known) ||
      !std::ranges::all_of(table.symbols(given.b), is_known)) {
    return false;
  }
  if (program_.proofs.contains(atom)) return true;
  const bool is_safe = given.operation == OC_MIN || given.operation == OC_MAX ||
                       (given.operation == OC_FLOOR_DIV && table.lowest(given.b) >= 1);
  return is_safe && std::ranges::all_of(table.operands(atom), [&](int a) { return may_wait(a); });
}

std::string StepWriter::atom_name(int atom) {
  if (const auto found = atoms_.find(atom); found != atoms_.end())
    return TermTable::piece(*terms_.variable(found->second));
  const DimTable& table = model_.dims;
  const Atom& given = table.atom(atom);
  if (given.operation == Atom::symbol) refuse("its plugin used a dim that is not known there yet");
  if (may_wait(atom)) return TermTable::piece(*terms_.variable(program_.variable_of(atom)));
  std::string text = print_atom(table, atom, [&](int inner) { return atom_name(inner); });
  // A comparison reads best in the `if` that tests it, where it also sheds its conversion.
  const size_t widest = compares(given) ? 3 * widest_inline_dim : widest_inline_dim;
  const bool divides = given.operation == OC_FLOOR_DIV || given.operation == OC_TRUNCATED_DIV ||
                       given.operation == OC_RATIO;
  if (divides && !given.b.is_constant() && table.lowest(given.b) < 1) may_fail_early_ = true;
  if (given.operation == OC_BROADCAST) may_fail_early_ = true;
  const Term* code = terms_.read(text);
  if (width(*code) <= widest || table.is_real(given)) return text;
  std::set<std::string> names;
  for (const Dim side : {given.a, given.b}) {
    for (const int symbol : table.symbols(side)) {
      names.insert(table.atom(symbol).name);
    }
  }
  const std::string word = names.size() == 1 && !names.begin()->empty() ? *names.begin() : "size";
  return TermTable::piece(*define_dim(atom, word, code));
}

std::string StepWriter::dim(Dim dim) {
  if (!dim.known()) refuse("its plugin wrote an unknown dim into the code");
  return print_dim(model_.dims, dim, [&](int atom) { return atom_name(atom); });
}

const Term* StepWriter::dims(const std::vector<Dim>& list) {
  std::vector<std::string> texts(list.size());
  std::ranges::transform(list, texts.begin(), [&](Dim entry) { return dim(entry); });
  return terms_.read(fmt::format("{{{}}}", fmt::join(texts, ", ")));
}

// A dim that is 0 or 1, as a bool.
std::string StepWriter::condition(Dim truth) {
  DimTable& table = model_.dims;
  const std::string number = dim(truth);
  const Dim opposite =
      table.apply(OC_ADD, Dim::of(1), table.apply(OC_MULTIPLY, Dim::of(-1), truth));
  for (const Dim test : {truth, opposite}) {
    const std::optional<int> index = table.as_atom(test);
    if (!index || !compares(table.atom(*index)) || atoms_.contains(*index)) continue;
    const std::string text = print_comparison(table, *index, [&](int a) { return atom_name(a); });
    return test == truth ? text : "!(" + text + ")";
  }
  return number + " != 0";
}

std::string StepWriter::symbolic_elements(const Value& value) {
  std::vector<std::string> texts;
  for (const Dim entry : value.symbolic.value_or(std::vector<Dim>())) {
    // The cast below does the last rounding.
    const std::optional<int> index = model_.dims.as_atom(entry);
    const bool rounds = value.type.element == element::float32 && index &&
                        model_.dims.atom(*index).operation == OC_TO_FLOAT32;
    if (value.type.element == element::int64) {
      texts.push_back(dim(entry));
    } else if (value.type.element == element::boolean) {
      texts.push_back(condition(entry));
    } else {
      texts.push_back(fmt::format("static_cast<{}>({})", element_type(value.type.element).spelled,
                                  dim(rounds ? model_.dims.atom(*index).a : entry)));
    }
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

void StepWriter::define_symbols(const Value& value) {
  for (const int symbol : value.symbols) {
    const Atom& atom = model_.dims.atom(symbol);
    define_dim(symbol, atom.name.empty() ? "size" : atom.name,
               size_of(atom, operand(value, false), atom.axis));
  }
}

void StepWriter::settle(const Value& value) {
  if (!variables_.contains(&value)) return;
  const Term* tensor = operand(value, false);
  define_symbols(value);
  for (const Dim axis : value.type.shape.value_or(std::vector<Dim>())) {
    const std::optional<int> atom = model_.dims.as_atom(axis);
    if (atom && model_.dims.atom(*atom).operation != Atom::symbol && !may_wait(*atom))
      program_.proofs.try_emplace(*atom, variables_.at(&value));
  }
  if (options_.check_shapes && value.type.is_tensor() && value.type.shape) {
    add_line(
        Line(call("check_inferred", {name_for_messages(value.name), member_call(tensor, "shape()"),
                                     dims(*value.type.shape)})));
  }
}

}  // namespace onnxconv::core
