// Chooses the tiles for a layer whose shader is built on vulkan_product.glsl, and dispatches it.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/vulkan_layer.hpp"

namespace onnxconv::vulkan {

/// So many products of [rows, depth] with [depth, columns].
struct Product {
  int64_t matrices = 1;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  /// Whether the shader may load the operands in vectors of four.
  bool is_aligned = false;
  /// The shader's constants from id 7 on, and its bindings from 7 on.
  Ints constants{};
  Bindings reads{};
};

namespace products {

// The results of one workgroup.
struct Tile {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t workgroup = 0;
  // Whether the invocations share out the depth, and not the results.
  bool splits_depth = false;

  int64_t area() const { return rows * columns; }
  int64_t count(const Product& product) const {
    return product.matrices * ceil_div(product.rows, rows) * ceil_div(product.columns, columns);
  }
};

inline constexpr int64_t few_rows = 4;
inline constexpr int64_t shortest_side = 16;
inline constexpr int64_t longest_side = 128;

inline Tile tile_for_few_rows(const Limits& limits, const Product& product) {
  const int64_t wanted = product.depth <= 64 ? 16 : product.depth < 1024 ? 64 : 128;
  return {product.rows == 1 ? 1 : few_rows, shortest_side, min_dim(wanted, limits.workgroup), true};
}

// The longest side that the padding of the last tile makes at most a quarter more work.
inline int64_t side_for(int64_t size) {
  int64_t side = longest_side;
  while (side > shortest_side && 4 * ceil_div(size, side) * side > 5 * size) {
    side /= 2;
  }
  return side;
}

// A large tile reuses more of what it loads, but a card needs many to keep all its cores busy.
inline Tile tile_for_many_rows(const Device& device, const Product& product) {
  const Limits& limits = device.limits();
  const int64_t enough = device.is_software() ? 4 : 128;
  const int64_t most_sums = limits.shared_bytes >= 32 * 1024 ? 64 : 32;
  Tile tile{side_for(product.rows), side_for(product.columns)};
  while (tile.area() > shortest_side * shortest_side &&
         (tile.area() > most_sums * limits.workgroup || tile.count(product) < enough)) {
    (tile.rows > tile.columns ? tile.rows : tile.columns) /= 2;
  }
  // Each invocation has 16 sums or more, unless that would leave less than a wide subgroup.
  tile.workgroup = min_dim(max_dim(tile.area() / 16, 64), limits.workgroup);
  return tile;
}

}  // namespace products

/// Computes the sums of `result`. `operands` is the shader's struct Operands.
template <class Operands>
void dispatch_product(Context& ctx, LayerResult& result, const Product& product,
                      const Operands& operands) {
  struct Layer {
    Int rows;
    Int columns;
    Int first_depth;
    Int end_depth;
    Int is_last_pass;
    Operands operands;
  };
  // Drivers cut short a shader that runs for too long.
  constexpr int64_t deepest_pass = 1 << 15;
  const products::Tile tile = product.rows <= products::few_rows
                                  ? products::tile_for_few_rows(ctx.limits(), product)
                                  : products::tile_for_many_rows(ctx.device(), product);
  const int64_t vectors = tile.area() >= 64 * tile.workgroup ? 2 : 1;
  Dispatch work{
      .shader = result.shader(),
      .constants = {tile.splits_depth, tile.rows, tile.columns, vectors, product.is_aligned},
      .groups = tile.count(product),
      .workgroup = static_cast<int>(tile.workgroup),
      .reads = product.reads};
  work.constants.append(product.constants.begin(), product.constants.end());
  for (int64_t first = 0; first == 0 || first < product.depth; first += deepest_pass) {
    const int64_t end = min_dim(first + deepest_pass, product.depth);
    result.dispatch(
        work, Layer{product.rows, product.columns, first, end, end == product.depth, operands});
  }
}

}  // namespace onnxconv::vulkan
