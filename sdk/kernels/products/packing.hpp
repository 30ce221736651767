// The layouts of the layers' weights. The converter packs constants with this, and a model the
// rest.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// Codes are packed with a sign: a uint8 is lowered by 128.
template <class T>
using Packed = std::conditional_t<std::is_same_v<T, uint8_t>, int8_t, T>;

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
    /// [groups][outputs / groups / 16][runs][inputs of a run / 4][16 * 4]
    bytes,
    /// [taps][outputs]
    depthwise_bytes,
    /// [directions][groups][outputs / groups / 16][inputs][16], from [directions, outputs, inputs]
    gates
  };

  Layout layout = matrix;
  /// Whether the weights are [inputs, outputs, kernel...].
  bool inputs_first = false;
  int64_t groups = 1;
  /// How many groups of filters become one, with zeros off the diagonal, or how many taps of bytes
  /// make a run.
  int64_t joined = 1;

  PanelPlan plan(const Shape& plain) const {
    using Axis = PanelPlan::Axis;
    const int front = layout == gates ? 1 : 0;
    const int64_t taps = plain.product(front + 2);
    const int64_t outputs = plain[front + (inputs_first ? 1 : 0)];
    const int64_t inputs = plain[front + (inputs_first ? 0 : 1)];
    const int64_t merged = layout == filters ? joined : 1;
    const Axis columns{outputs / groups * merged, inputs_first ? taps : inputs * taps};
    const Axis matrices{plain.product(0, front) * groups / merged, columns.size * columns.stride};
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
    } else {
      plan.shape = around_kernel({}, {panels, inputs, panel_width});
      plan.matrices = plan.runs;
      plan.runs = {};
    }
    return plan;
  }

  /// Fills the panels from `begin` up to `end` of a zeroed result. Floats are multiplied by
  /// `scales`, which has a number for each output, one for all, or none.
  template <class T>
  void pack(const PanelPlan& plan, const T* weights, std::span<const double> scales,
            Packed<T>* result, int64_t begin, int64_t end) const {
    const int64_t group_outputs = layout == filters ? plan.columns.size : 0;
    const auto read = [=](int64_t offset, int64_t group, int64_t column) -> Packed<T> {
      if constexpr (std::is_same_v<T, float>) {
        if (scales.empty()) return weights[offset];
        const int64_t output = scales.size() == 1 ? 0 : group * group_outputs + column;
        return static_cast<float>(weights[offset] * scales[static_cast<size_t>(output)]);
      } else if constexpr (std::is_same_v<T, uint8_t>) {
        return static_cast<int8_t>(weights[offset] - 128);
      } else {
        return weights[offset];
      }
    };
    plan.pack(result, read, begin, end);
  }
};

/// Weights in the form that a layer reads.
template <class T>
Tensor<Packed<T>> pack_weights(Context& ctx, const View<T>& weights, const Packing& packing,
                               const View<double>& scales = {}) {
  const PanelPlan plan = packing.plan(weights.shape());
  Tensor<Packed<T>> result = ctx.filled(plan.shape, Packed<T>{});
  const auto cost = static_cast<double>(result.size() / max_dim(plan.panels(), 1));
  ctx.parallel_for(plan.panels(), cost, [&](int64_t begin, int64_t end) {
    packing.pack(plan, weights.data(), {scales.begin(), scales.end()}, result.data(), begin, end);
  });
  return result;
}

}  // namespace onnxconv
