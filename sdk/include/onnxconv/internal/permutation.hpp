// Orders of axes, for rewrites that look through a Transpose.
#pragma once

#include <optional>
#include <vector>

#include "onnxconv/sdk/node.hpp"

namespace onnxconv::sdk {

/// For each axis of a Transpose's output, the input's axis that it is. Nothing for any other node,
/// and if neither the attribute nor the rank is known.
std::optional<Int64s> permutation_of(Node transpose);

/// The operand of a Transpose that makes `value` by swapping the last two axes. Absent otherwise.
Value before_swap(Value value);

/// For the messages of errors: a step that this rewrite has added, and that gives `value`, has the
/// model's axis i at `permutation[i]`. Adding a Transpose after it says so already.
void note_layout(Value value, const Int64s& permutation);

/// The permutation that undoes this one.
Int64s inverse_permutation(const Int64s& permutation);

/// `items[permutation[0]], items[permutation[1]], ...`: what a Transpose makes of a shape.
template <class T>
std::vector<T> permuted(const std::vector<T>& items, const Int64s& permutation) {
  std::vector<T> result;
  result.reserve(permutation.size());
  for (const int64_t axis : permutation) {
    result.push_back(items.at(static_cast<size_t>(axis)));
  }
  return result;
}

}  // namespace onnxconv::sdk
