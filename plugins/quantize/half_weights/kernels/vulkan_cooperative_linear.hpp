// A fully connected layer on float16 weights, with the matrix units that many cards have.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/vulkan_dense.hpp"

namespace onnxconv::vulkan::cooperative {

inline constexpr auto shader = spirv({
#include "onnxconv/kernels/vulkan_cooperative_linear.comp.inc"
});

// The shader's tile of results, and the subgroups that share it.
inline constexpr int64_t side = 64;
inline constexpr int subgroups = 4;

/// Whether the device has matrices that suit the shader, and the product is large enough for them.
inline bool serves(const Limits& limits, const Product& product) {
  // The shader takes the whole depth in one dispatch, which must not run for too long.
  constexpr int64_t deepest = 1 << 14;
  const auto fits = [](int size) { return size == 8 || size == 16; };
  const Limits::Cooperative& matrix = limits.cooperative;
  return fits(matrix.rows) && fits(matrix.columns) && fits(matrix.depth) &&
         subgroups * limits.subgroup <= limits.workgroup && limits.shared_bytes >= 32 * 1024 &&
         product.rows >= side / 4 && product.depth <= deepest;
}

/// The activation's second shader is this one's.
inline void dispatch(Context& ctx, LayerResult& result, const Activation& activation,
                     const Product& product, const Dense& dense) {
  struct Layer {
    Int rows;
    Int columns;
    Dense dense;
  };
  const Limits::Cooperative& matrix = ctx.limits().cooperative;
  result.dispatch({.shader = activation.shader.present() ? activation.second_shader : shader,
                   .constants = {matrix.rows, matrix.columns, matrix.depth, product.is_aligned},
                   .groups = ceil_div(product.rows, side) * ceil_div(product.columns, side),
                   .workgroup = subgroups * ctx.limits().subgroup,
                   .has_full_subgroups = true,
                   .reads = product.reads},
                  Layer{product.rows, product.columns, dense});
}

}  // namespace onnxconv::vulkan::cooperative
