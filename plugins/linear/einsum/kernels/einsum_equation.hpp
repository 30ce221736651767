// The equations of Einsum, such as "bij,bjk->bik".
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "onnxconv/runtime/shape.hpp"

namespace onnxconv::einsum_equation {

/// One label for each axis. A letter's label is its character code. The axes of an ellipsis count
/// down to 0, so that those of different operands line up from the right.
using Labels = Shape;

/// Every label is below this.
inline constexpr int label_count = 128;

/// The number of operands that an equation names.
int64_t count_operands(std::string_view equation);

/// The labels of operand `index`. Fails if its term is malformed or does not fit the rank.
Labels operand_labels(std::string_view equation, int64_t index, int rank);

/// The labels of the result, where `ellipsis_rank` is the largest among the operands.
Labels result_labels(std::string_view equation, int ellipsis_rank);

/// The number of axes that the ellipsis stands for.
inline int ellipsis_rank(const Labels& labels) {
  return static_cast<int>(
      std::count_if(labels.begin(), labels.end(), [](int64_t label) { return label < 'A'; }));
}

inline bool contains(const Labels& labels, int64_t label) {
  return std::find(labels.begin(), labels.end(), label) != labels.end();
}

/// The labels that pass a test, in order.
template <class Test>
Labels those(const Labels& labels, const Test& test) {
  Labels chosen;
  for (const int64_t label : labels) {
    if (test(label) && !contains(chosen, label)) chosen.push_back(label);
  }
  return chosen;
}

template <class... More>
Labels joined(Labels first, const More&... more) {
  (first.append(more.begin(), more.end()), ...);
  return first;
}

/// The part that each label plays when two operands are multiplied as batches of matrices.
struct Roles {
  /// `stays(label)` tells whether the product keeps a label.
  template <class Stays>
  Roles(const Labels& a, const Labels& b, const Stays& stays)
      : batch(those(a, [&](int64_t label) { return contains(b, label) && stays(label); })),
        rows(those(a, [&](int64_t label) { return !contains(b, label) && stays(label); })),
        depth(those(a, [&](int64_t label) { return contains(b, label) && !stays(label); })),
        columns(those(b, [&](int64_t label) { return !contains(a, label) && stays(label); })) {}

  Labels product() const { return joined(batch, rows, columns); }

  Labels batch;
  Labels rows;
  Labels depth;
  Labels columns;
};

}  // namespace onnxconv::einsum_equation
