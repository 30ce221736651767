// Weights and tables that are too large for one binding are read a part at a time.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {

/// Some entries along a tensor's first axis.
struct Part {
  int64_t first = 0;
  int64_t count = 0;

  /// Absent stays absent.
  template <class T>
  View<T> of(const View<T>& whole) const {
    if (!whole.present()) return {};
    Shape shape = whole.shape();
    shape[0] = count;
    return whole.part(first * shape.product(1), shape);
  }
};

/// Calls `visit(part)` for parts of `whole` that a shader can bind. They start where any tensor can
/// be split whose entries are a multiple of `grain` bytes, which is a power of two.
template <class Visit>
void for_each_part(Context& ctx, const AnyView& whole, int64_t grain, const Visit& visit) {
  const int64_t entries = whole.dim(0);
  const int64_t together = alignment / grain;
  const int64_t entry_bytes = max_dim(whole.shape().product(1) * whole.width(), 1);
  const int64_t most = max_dim(ctx.limits().binding_bytes / entry_bytes / together, 1) * together;
  for (int64_t first = 0; first == 0 || first < entries; first += most) {
    visit(Part{first, min_dim(most, entries - first)});
  }
}

}  // namespace onnxconv::vulkan
