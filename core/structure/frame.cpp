#include "core/structure/frame.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace onnxconv::core {
namespace {

// An atom as `(rest + added) / divisor`.
struct Division {
  Polynomial rest;
  int64_t added = 0;
  int64_t divisor = 1;
};

Division as_division(const DimTable& table, int index) {
  const Atom& atom = table.atom(index);
  if (atom.operation != OC_FLOOR_DIV || !atom.b.is_constant() || atom.b.constant < 1) {
    return {{{{index}, 1}}};
  }
  const Polynomial sum = table.polynomial(atom.a);
  return {sum - constant_polynomial(constant_term(sum)), constant_term(sum), atom.b.constant};
}

// Reading such a symbol checks its range, which must not be lost.
bool is_checked(const DimTable& table, int atom) {
  return std::ranges::any_of(table.symbols_of(atom),
                             [&](int symbol) { return table.atom(symbol).fits_int32; });
}

}  // namespace

std::string Frame::Quotient::print(const std::string& base_name) const {
  std::string sum =
      added == 0 ? base_name
                 : fmt::format("{} {} {}", base_name, added < 0 ? '-' : '+', std::abs(added));
  if (divisor == 1) return sum;
  if (added < 0) return fmt::format("floor_div({}, {})", sum, divisor);
  return added == 0 ? fmt::format("{} / {}", sum, divisor) : fmt::format("({}) / {}", sum, divisor);
}

Frame::Frame(const Program& program, const std::vector<size_t>& tensors) : table_(*program.dims) {
  std::vector<Axis> all;
  for (const size_t tensor : tensors) {
    const Type& type = program.variables[tensor].value->type;
    if (!type.is_tensor() || !type.shape) continue;
    for (int axis = 0; const Dim dim : *type.shape) {
      const std::optional<int> atom = table_.as_atom(dim);
      if (atom && !is_checked(table_, *atom)) all.push_back({tensor, axis, *atom});
      ++axis;
    }
  }
  std::ranges::stable_sort(
      all, {}, [&](const Axis& each) { return as_division(table_, each.atom).divisor; });
  for (const Axis& axis : all) {
    if (axis_of(axis.atom) == nullptr && !quotient_of(axis.atom)) axes_.push_back(axis);
  }
}

const Frame::Axis* Frame::axis_of(int atom) const {
  const auto found = std::ranges::find(axes_, atom, &Axis::atom);
  return found != axes_.end() ? &*found : nullptr;
}

// Dividing twice and rounding down each time is dividing once.
std::optional<Frame::Quotient> Frame::quotient_of(int atom) const {
  const Division wanted = as_division(table_, atom);
  for (const Axis& axis : axes_) {
    const Division known = as_division(table_, axis.atom);
    const int64_t gap = wanted.added - known.added;
    if (axis.atom != atom && wanted.rest == known.rest && wanted.divisor % known.divisor == 0 &&
        gap % known.divisor == 0) {
      return Quotient{axis.atom, gap / known.divisor, wanted.divisor / known.divisor};
    }
  }
  return std::nullopt;
}

bool Frame::gives(int atom) const {
  if (axis_of(atom) != nullptr || quotient_of(atom)) return true;
  return table_.atom(atom).operation != Atom::symbol &&
         std::ranges::all_of(table_.operands(atom), [&](int inner) { return gives(inner); });
}

}  // namespace onnxconv::core
