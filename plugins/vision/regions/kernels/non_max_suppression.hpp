// Picks the best boxes of each class, without those that overlap a better one.
#pragma once

#include <optional>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct SuppressionOptions {
  int64_t max_per_class = 0;
  float iou_threshold = 0;
  /// Only higher scores count.
  std::optional<float> score_threshold = {};
  /// Whether a box is {x, y, width, height} around its centre, and not two opposite corners.
  bool centered = false;
};

/// boxes is [batch, count, 4] and scores is [batch, classes, count]. Each row of the result is
/// {batch, class, box}.
Tensor<int64_t> non_max_suppression(Context& ctx, View<float> boxes, View<float> scores,
                                    const SuppressionOptions& options = {});

}  // namespace onnxconv
