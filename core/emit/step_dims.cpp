// The part of StepWriter that turns dims into integer variables and arithmetic.
#include <fmt/ranges.h>

#include <algorithm>

#include "core/emit/literals.hpp"
#include "core/emit/step_writer.hpp"
#include "core/error.hpp"
#include "core/ir/dim_printer.hpp"

namespace onnxconv::core {
namespace {

// An expression that is wider than this, with short names, gets a variable of its own.
constexpr size_t widest_inline_dim = 16;
constexpr size_t longest_name_in_message = 60;

size_t width(const std::string& text) {
  return replace_marks(text, [](Mark) { return "abcd"; }).size();
}

std::string name_for_messages(const std::string& name) {
  return string_literal(name.substr(0, longest_name_in_message));
}

std::string read_size(const Atom& symbol, const std::string& size) {
  return symbol.fits_int32 ? fmt::format("int32_dim({})", size) : size;
}

}  // namespace

std::string StepWriter::define_dim(int atom, std::vector<std::string> words,
                                   const std::string& expression) {
  const size_t variable =
      program_.add({.kind = Variable::Kind::dim, .words = std::move(words), .atom = atom});
  atoms_[atom] = variable;
  blocks_.back().push_back(atom);
  add_line(
      fmt::format("const auto {} = {};", Mark{variable, Mark::Use::defines}.text(), expression),
      nullptr, true);
  return Mark{variable}.text();
}

std::string StepWriter::atom_name(int atom) {
  if (const auto found = atoms_.find(atom); found != atoms_.end())
    return Mark{found->second}.text();
  const DimTable& table = model_.dims;
  const Atom& given = table.atom(atom);
  if (given.operation == Atom::symbol) refuse("its plugin used a dim that is not known there yet");
  std::string text = print_atom(table, atom, [&](int inner) { return atom_name(inner); });
  // A comparison reads best in the `if` that tests it, where it also sheds its conversion.
  const bool compares = given.operation == OC_EQUAL || given.operation == OC_LESS;
  const size_t widest = compares ? 3 * widest_inline_dim : widest_inline_dim;
  const bool divides = given.operation == OC_FLOOR_DIV || given.operation == OC_TRUNCATED_DIV ||
                       given.operation == OC_RATIO;
  if (divides && !given.b.is_constant() && table.lowest(given.b) < 1) may_fail_early_ = true;
  if (given.operation == OC_BROADCAST && !computed_atoms_.contains(atom)) may_fail_early_ = true;
  const bool is_real =
      given.operation == OC_RATIO || (given.operation == OC_TO_FLOAT32 && table.is_real(given.a));
  if (width(text) <= widest || is_real) return text;
  std::set<std::string> names;
  for (const Dim side : {given.a, given.b}) {
    for (const int symbol : table.symbols(side)) {
      names.insert(table.atom(symbol).name);
    }
  }
  return define_dim(atom, {names.size() == 1 && !names.begin()->empty() ? *names.begin() : "size"},
                    text);
}

std::string StepWriter::dim(Dim dim) {
  if (!dim.known()) refuse("its plugin wrote an unknown dim into the code");
  return print_dim(model_.dims, dim, [&](int atom) { return atom_name(atom); });
}

std::string StepWriter::dims(const std::vector<Dim>& list) {
  std::vector<std::string> texts(list.size());
  std::ranges::transform(list, texts.begin(), [&](Dim entry) { return dim(entry); });
  return fmt::format("{{{}}}", fmt::join(texts, ", "));
}

std::string StepWriter::symbolic_elements(const Value& value) {
  std::vector<std::string> texts;
  for (const Dim entry : value.symbolic.value_or(std::vector<Dim>())) {
    // The cast below does the last rounding.
    const std::optional<int> index = model_.dims.as_atom(entry);
    const bool rounds = value.type.element == element::float32 && index &&
                        model_.dims.atom(*index).operation == OC_TO_FLOAT32;
    const std::string text = dim(rounds ? model_.dims.atom(*index).a : entry);
    constexpr std::string_view comparison = "int64_t{";
    if (value.type.element == element::int64) {
      texts.push_back(text);
    } else if (value.type.element != element::boolean) {
      texts.push_back(
          fmt::format("static_cast<{}>({})", element_type(value.type.element).spelled, text));
    } else if (text.starts_with(comparison) && index) {
      texts.push_back(text.substr(comparison.size(), text.size() - comparison.size() - 1));
    } else {
      texts.push_back(text + " != 0");
    }
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

void StepWriter::settle(const Value& value) {
  if (!variables_.contains(&value)) return;
  const std::string tensor = operand(value, false);
  for (const Dim axis : value.type.shape.value_or(std::vector<Dim>())) {
    if (const std::optional<int> atom = model_.dims.as_atom(axis)) computed_atoms_.insert(*atom);
  }
  for (const int symbol : value.symbols) {
    const Atom& atom = model_.dims.atom(symbol);
    define_dim(symbol, {atom.name.empty() ? "size" : atom.name},
               read_size(atom, fmt::format("{}.dim({})", tensor, atom.axis)));
  }
  if (options_.check_shapes && value.type.is_tensor() && value.type.shape) {
    add_line(fmt::format("check_inferred({}, {}.shape(), {});", name_for_messages(value.name),
                         tensor, dims(*value.type.shape)));
  }
}

void StepWriter::write_inputs() {
  for (const Value* input : model_.main.inputs) {
    program_.inputs.push_back(new_value_variable(*input, Variable::Kind::value));
    if (!input->type.is_tensor() || !input->type.shape) continue;
    const std::vector<Dim>& shape = *input->type.shape;
    const std::string tensor = operand(*input, false);
    const std::string name = name_for_messages(input->name);
    std::vector<Dim> fixed = shape;
    std::ranges::replace_if(fixed, std::not_fn(&Dim::is_constant), Dim::of(-1));
    add_line(fmt::format("check_input({}, {}.shape(), {});", name, tensor, dims(fixed)));
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const std::optional<int> symbol = model_.dims.as_atom(shape[axis]);
      if (!symbol) continue;
      const std::string& label = model_.dims.atom(*symbol).name;
      const std::string size = fmt::format("{}.dim({})", tensor, axis);
      if (atoms_.contains(*symbol)) {
        add_line(fmt::format("check_symbol({}, {}, {}, {});", name_for_messages(label),
                             dim(shape[axis]), name, size));
      } else {
        define_dim(*symbol, {label.empty() ? fmt::format("{}_dim{}", input->name, axis) : label},
                   read_size(model_.dims.atom(*symbol), size));
      }
    }
  }
}

}  // namespace onnxconv::core
