// Embeddings from a table that is stored as the weights of a linear layer.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct GatherPackedOptions {
  /// The number of rows in the table.
  int64_t rows = 0;
};

// onnxconv-names: gather_packed(weight) -> embedded
/// The rows at `indices`, which may count from the end, of a table packed as
/// [rows / width][length][width].
template <class T, class Index>
Tensor<T> gather_packed(Context& ctx, const View<T>& table, View<Index> indices,
                        const GatherPackedOptions& options) {
  if (table.rank() != 3 || options.rows > table.dim(0) * table.dim(2)) {
    fail("a table packed as ", table.shape(), " does not hold ", options.rows, " rows");
  }
  const int64_t length = table.dim(1);
  const int64_t width = table.dim(2);
  Shape shape = indices.shape();
  shape.push_back(length);
  Tensor<T> y = ctx.allocate<T>(shape);
  // The threads must not fail.
  for (const Index index : indices) {
    normalize_index(index, options.rows);
  }
  ctx.parallel_for(indices.size(), static_cast<double>(length), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = normalize_index(indices[i], options.rows);
      const T* from = table.data() + row / width * width * length + row % width;
      for (int64_t k = 0; k < length; ++k) {
        y[i * length + k] = from[k * width];
      }
    }
  });
  return y;
}

}  // namespace onnxconv
