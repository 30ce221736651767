// The kernel of com.example::Distance. It only computes sums: compute_layer does the rest.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "onnxconv/kernels/layer.hpp"

namespace onnxconv::custom {

/// The sum of absolute differences between each point of x [..., length] and each of the centres
/// [channels, length].
inline Tensor<float> distance(Context& ctx, View<float> x, const View<float>& centres,
                              const LayerOptions& options = {}) {
  const int64_t length = x.dim(-1);
  if (centres.rank() != 2 || centres.dim(1) != length) {
    fail("the centres ", centres.shape(), " do not suit the points ", x.shape());
  }
  Shape shape = x.shape();
  shape.back() = centres.dim(0);
  const auto compute_row = [&](int64_t row, std::span<float> sums) {
    const float* point = x.data() + row * length;
    const float* centre = centres.data();
    for (float& sum : sums) {
      sum = 0;
      for (int64_t k = 0; k < length; ++k) {
        sum += std::abs(point[k] - *centre++);
      }
    }
  };
  return compute_layer(ctx, shape, options, static_cast<double>(centres.size()), compute_row);
}

}  // namespace onnxconv::custom
