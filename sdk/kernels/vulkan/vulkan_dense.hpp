// What the fully connected layers share, whatever their weights are stored as.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/kernels/vulkan_parts.hpp"
#include "onnxconv/kernels/vulkan_product.hpp"

namespace onnxconv::vulkan {

/// The shape of the result. Fails unless the weights suit x. Zero outputs means all the packed
/// ones.
inline Shape dense_shape(const Shape& x, const Shape& packed, int64_t outputs) {
  if (outputs == 0) outputs = packed[0] * panel_width;
  if (packed.size() != 3 || packed[0] != ceil_div(outputs, panel_width) ||
      packed[1] != x[normalize_axis(-1, x.size())] || packed[2] != panel_width) {
    fail("cannot multiply ", x, " by weights of ", packed[1], " rows");
  }
  Shape shape = x;
  shape.back() = outputs;
  return shape;
}

/// The struct Dense of vulkan_dense.glsl.
struct Dense {
  Int depth;
  Int first_output;
};

/// Calls `visit(panels, product, dense)` for each part of the weights that a shader can bind. The
/// product has yet to get its reads.
template <class Visit>
void for_each_dense_product(Context& ctx, const View<float>& x, const AnyView& weights,
                            int64_t outputs, const Visit& visit) {
  const int64_t depth = x.dim(-1);
  for_each_part(ctx, weights, panel_width, [&](const Part& panels) {
    const int64_t first = panels.first * panel_width;
    visit(panels,
          Product{.rows = x.shape().product(0, x.rank() - 1),
                  .columns = min_dim(panels.count * panel_width, outputs - first),
                  .depth = depth,
                  .is_aligned = depth % 4 == 0},
          Dense{depth, first});
  });
}

}  // namespace onnxconv::vulkan
