// Adds entries at the ends of any axes, or with negative pads removes them.
#pragma once

#include <type_traits>

#include "onnxconv/kernels/pad.hpp"
#include "onnxconv/kernels/vulkan_remap.hpp"

namespace onnxconv::vulkan {

template <class T>
View<T> pad(Context& ctx, View<T> input, const Ints& pads,
            const PadOptions<std::type_identity_t<T>>& options = {}) {
  const onnxconv::detail::Padding padding(input.shape(), pads, options.axes, options.mode);
  const auto source = [&](int axis, int64_t entry) {
    return padding.axes[axis].source(entry, options.mode);
  };
  return remap(ctx, input, padding.shape, source, options.value);
}

}  // namespace onnxconv::vulkan
