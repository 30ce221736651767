// The layouts of the layers' weights. The converter packs constants with this, and a model the
// rest.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// Code number `index` of a run in which the first code has the lowest bits, as in ONNX.
inline int code_at(const uint8_t* codes, int64_t index, int64_t bits) {
  return (codes[index * bits / 8] >> (index * bits % 8)) & ((1 << bits) - 1);
}

/// The lowest bit of a packed word's code number `index`. Successive codes lie in successive bytes,
/// so that one mask gives four of them for a dot product of bytes.
constexpr int code_position(int index, int bits) { return index % 4 * 8 + index / 4 * bits; }

inline uint32_t packed_word(const uint8_t* codes, int bits) {
  uint32_t word = 0;
  for (int i = 0; i * bits < 32; ++i) {
    word |= static_cast<uint32_t>(code_at(codes, i, bits)) << code_position(i, bits);
  }
  return word;
}

/// What becomes of weights [outputs, inputs, kernel...], whose inputs are those of one group.
struct Packing {
  enum Layout : uint8_t {
    /// [outputs / 16][inputs][16]
    matrix,
    /// [groups][outputs / groups / 16][kernel...][inputs][16]
    filters,
    /// [kernel...][outputs / 16][inputs][16]
    matrix_per_tap,
    /// [kernel...][outputs]
    depthwise,
    /// [groups][outputs / groups / 16][runs][inputs of a run / 4][16 * 4], as int8
    bytes,
    /// [taps][outputs], as int8
    depthwise_bytes,
    /// [directions][groups][outputs / groups / 16][inputs][16], from a matrix for each direction
    gates,
    /// [outputs / 16][blocks][words][16 * 4], from [outputs, bytes]: words of 32 bits side by side
    block_codes,
    /// [outputs / 16][blocks][16], from [outputs, bytes]: a byte for each code
    block_zeros
  };

  Layout layout = matrix;
  /// Whether the weights are [inputs, outputs, kernel...].
  bool inputs_first = false;
  int64_t groups = 1;
  /// How many groups of filters become one, with zeros off the diagonal, or how many taps of bytes
  /// make a run.
  int64_t joined = 1;
  /// Of weights that are quantized in blocks.
  int64_t blocks = 1;
  int64_t bits = 8;

  PanelPlan plan(const Shape& plain) const {
    using Axis = PanelPlan::Axis;
    const int front = layout == gates ? 1 : 0;
    const int64_t taps = plain.product(front + 2);
    const int64_t outputs = plain[front + (inputs_first ? 1 : 0)];
    const int64_t inputs = plain[front + (inputs_first ? 0 : 1)];
    const int64_t merged = layout == filters ? joined : 1;
    const Axis columns{outputs / groups * merged, inputs_first ? taps : inputs * taps};
    const Axis matrices{plain.product(0, front) * groups / merged,
                        columns.size * (layout == gates ? inputs : columns.stride)};
    const Axis rows{inputs, inputs_first ? outputs * taps : taps};
    const int64_t panels = ceil_div(columns.size, panel_width);
    const auto around_kernel = [&](Shape shape, const Shape& back) {
      shape.append(plain.begin() + 2, plain.end());
      shape.append(back.begin(), back.end());
      return shape;
    };

    PanelPlan plan{.matrices = matrices, .columns = columns, .runs = {taps, 1}, .rows = rows};
    if (layout == filters) {
      plan.shape = around_kernel({matrices.size, panels}, {joined * inputs, panel_width});
      plan.parts = {joined, 0};
      plan.diagonal = joined > 1;
    } else if (layout == bytes) {
      plan.shape = {groups, panels, taps / joined, ceil_div(joined * inputs, 4), 4 * panel_width};
      plan.runs = {taps / joined, joined};
      plan.parts = {joined, 1};
      plan.together = 4;
    } else if (layout == depthwise || layout == depthwise_bytes) {
      plan.shape = layout == depthwise ? around_kernel({}, {outputs}) : Shape{taps, outputs};
      plan.width = outputs;
    } else if (layout == gates) {
      plan.shape = {plain[0], groups, panels, inputs, panel_width};
    } else if (layout == block_codes) {
      plan.shape = {panels, blocks, inputs / blocks / 4, 4 * panel_width};
      plan.rows = {inputs / 4, 4};
    } else if (layout == block_zeros) {
      plan.shape = {panels, blocks, panel_width};
      plan.columns.stride = inputs * 8 / bits;
      plan.rows.size = blocks;
    } else {
      plan.shape = around_kernel({}, {panels, inputs, panel_width});
      plan.matrices = plan.runs;
      plan.runs = {};
    }
    return plan;
  }

  /// Fills the panels from `begin` up to `end` of a zeroed result. Floats are multiplied by
  /// `scales`, which has a number for each output, one for all, or none. A uint8 that becomes an
  /// int8 is lowered by 128.
  template <class To, class From>
  void pack(const PanelPlan& plan, const From* weights, std::span<const double> scales, To* result,
            int64_t begin = 0, int64_t end = INT64_MAX) const {
    if constexpr (std::is_same_v<From, float>) {
      const int64_t group_outputs = layout == filters ? plan.columns.size : 0;
      const auto scaled = [=](int64_t offset, int64_t group, int64_t column) {
        const int64_t output = scales.size() == 1 ? 0 : group * group_outputs + column;
        return static_cast<float>(weights[offset] * scales[static_cast<size_t>(output)]);
      };
      if (!scales.empty()) return plan.pack(result, scaled, begin, end);
    }
    if constexpr (std::is_same_v<To, uint8_t>) {
      const auto word = [&](int64_t offset, int64_t, int64_t) {
        return packed_word(weights + offset, static_cast<int>(bits));
      };
      auto* const words = reinterpret_cast<uint32_t*>(result);
      if (layout == block_codes) return plan.pack(words, word, begin, end);
    }
    const auto read = [&](int64_t offset, int64_t, int64_t) {
      if constexpr (std::is_same_v<From, uint8_t>) {
        return static_cast<To>(code_at(weights, offset, bits) - (std::is_signed_v<To> ? 128 : 0));
      } else {
        return weights[offset];
      }
    };
    plan.pack(result, read, begin, end);
  }
};

/// Weights in the form that a layer reads. An absent operand stays absent.
template <class To, class From>
View<To> pack_weights(Context& ctx, const View<From>& weights, const Packing& packing,
                      const View<double>& scales = {}) {
  if (!weights.present()) return {};
  const PanelPlan plan = packing.plan(weights.shape());
  Tensor<To> result = ctx.filled(plan.shape, To{});
  const int64_t cost = result.size() / max_dim(plan.panels(), 1);
  ctx.parallel_for(plan.panels(), static_cast<double>(cost), [&](int64_t begin, int64_t end) {
    packing.pack(plan, weights.data(), {scales.begin(), scales.end()}, result.data(), begin, end);
  });
  return result;
}

}  // namespace onnxconv
