// The packed form of a recurrent layer's weights. The converter includes this too.
#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// Each gate is padded with zeros to a multiple of this many units.
inline constexpr int64_t gate_panel = 16;

/// [directions, gates * hidden, depth] becomes [directions, gates, hidden / 16, depth, 16].
inline Shape packed_gates_shape(const Shape& shape, int64_t gates) {
  if (shape.size() != 3 || shape[1] % gates != 0) {
    fail("cannot split weights of shape ", shape, " into ", gates, " gates");
  }
  return {shape[0], gates, ceil_div(shape[1] / gates, gate_panel), shape[2], gate_panel};
}

/// Packs weights of the given shape into room for packed_gates_shape(shape, gates).
template <class T>
void pack_gates(const T* from, const Shape& shape, int64_t gates, T* to) {
  const int64_t hidden = shape[1] / gates;
  const int64_t depth = shape[2];
  for (int64_t gate = 0; gate < shape[0] * gates; ++gate, from += hidden * depth) {
    for (int64_t first = 0; first < hidden; first += gate_panel) {
      const int64_t units = std::min(gate_panel, hidden - first);
      for (int64_t k = 0; k < depth; ++k, to += gate_panel) {
        for (int64_t unit = 0; unit < units; ++unit) {
          to[unit] = from[(first + unit) * depth + k];
        }
        std::fill(to + units, to + gate_panel, T{});
      }
    }
  }
}

/// Weights in the form that a recurrent layer reads without preparing them at each call.
template <class T>
Tensor<T> pack_gates(Context& ctx, View<T> weights, int64_t gates) {
  Tensor<T> result = ctx.allocate<T>(packed_gates_shape(weights.shape(), gates));
  pack_gates(weights.data(), weights.shape(), gates, result.data());
  return result;
}

}  // namespace onnxconv
