#include "onnxconv/internal/permutation.hpp"

#include <algorithm>
#include <numeric>

#include "host.hpp"
#include "onnxconv/extensions.h"
#include "onnxconv/sdk/shapes.hpp"

namespace onnxconv::sdk {

std::optional<Int64s> permutation_of(Node transpose) {
  if (!transpose.is("Transpose")) return std::nullopt;
  const std::optional<int> rank = transpose.input(0).rank();
  Int64s permutation = transpose.get<Int64s>("perm", {});
  if (permutation.empty()) {
    if (!rank) return std::nullopt;
    permutation.resize(static_cast<size_t>(*rank));
    std::iota(permutation.rbegin(), permutation.rend(), 0);
  }
  require(!rank || *rank == std::ssize(permutation), "the permutation ", permutation,
          " does not suit ", transpose.input(0).type());
  axis_flags(permutation, permutation.size());
  for (int64_t& axis : permutation) {
    axis = static_cast<int64_t>(normalize_axis(axis, permutation.size()));
  }
  return permutation;
}

Value before_swap(Value value) {
  Int64s order = permutation_of(value.producer()).value_or(Int64s());
  if (order.size() < 2) return {};
  std::iter_swap(order.end() - 2, order.end() - 1);
  return std::is_sorted(order.begin(), order.end()) ? value.producer().input(0) : Value();
}

void note_layout(Value value, const Int64s& permutation) {
  const auto* layout = static_cast<const oc_layout_extension*>(
      detail::host(&oc_host::extension, detail::to_text(OC_LAYOUT_EXTENSION)));
  if (layout == nullptr) return;
  layout->note_permutation(detail::session(), value.handle(), permutation.data(),
                           permutation.size());
  detail::check_session();
}

Int64s inverse_permutation(const Int64s& permutation) {
  Int64s inverse(permutation.size());
  for (size_t axis = 0; axis < permutation.size(); ++axis) {
    inverse.at(static_cast<size_t>(permutation[axis])) = static_cast<int64_t>(axis);
  }
  return inverse;
}

}  // namespace onnxconv::sdk
