// Rotary position embeddings, which turn pairs of a head's elements by angles that depend on the
// position.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct RotaryOptions {
  /// The heads in an input of rank 3.
  int64_t heads = 1;
  /// How many of each head's elements turn, if not all.
  int64_t size = 0;
  /// Whether pairs are neighbours. Otherwise they are half of `size` apart.
  bool interleaved = false;
  /// Whether the tables have a column for each element, and not one for each pair.
  bool wide_tables = false;
  /// [batch, length]: which row of the tables each position takes.
  View<int64_t> positions = {};
};

// onnxconv-names: rotary_embedding(_, cosines, sines) -> rotated
/// The input is [batch, heads, length, size] or [batch, length, heads * size]. The tables broadcast
/// to [batch, length, columns], or are [rows, columns] if there are `positions`.
template <class T>
Tensor<T> rotary_embedding(Context& ctx, View<T> input, View<T> cosines, View<T> sines,
                           const RotaryOptions& options = {});

}  // namespace onnxconv
