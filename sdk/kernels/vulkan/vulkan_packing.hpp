// Packs the weights that a model gets or computes when it runs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/packing.hpp"
#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {

inline constexpr auto packing_shader = spirv({
#include "onnxconv/kernels/vulkan_packing.comp.inc"
});

/// Weights in the form that a float layer reads. An absent operand stays absent.
template <class T>
View<T> pack_weights(Context& ctx, const View<T>& weights, const Packing& packing,
                     const onnxconv::View<double>& scales = {}) {
  struct Axis {
    Axis(const PanelPlan::Axis& axis) : size(axis.size), stride(axis.stride) {}
    Int size;
    Int stride;
  };
  struct Parameters {
    Int count;
    Axis matrices;
    Axis columns;
    Axis runs;
    Axis rows;
    Int width;
    Int bits;
    Int scales;
    Int group_outputs;
  };
  if (!weights.present()) return {};
  const PanelPlan plan = packing.plan(weights.shape());
  if (plan.parts.size != 1 || plan.together != 1) fail("a device has no use for this packing");
  const onnxconv::Tensor<float> rounded = ctx.host().allocate<float>({scales.size()});
  std::transform(scales.begin(), scales.end(), rounded.data(),
                 [](double scale) { return static_cast<float>(scale); });
  const View<float> factors = ctx.upload_later<float>(rounded);
  const Tensor<T> result = ctx.allocate<T>(plan.shape);
  const bool makes_words = packing.layout == Packing::block_codes;
  const int64_t count = result.size() / (makes_words ? 4 : 1);
  ctx.dispatch(
      {.shader = packing_shader,
       .constants = {sizeof(T), makes_words},
       .groups = ctx.groups_for(count),
       .writes = {result},
       .reads = {weights, factors}},
      Parameters{count, plan.matrices, plan.columns, plan.runs, plan.rows, plan.width, packing.bits,
                 scales.size(), packing.layout == Packing::filters ? plan.columns.size : 0});
  return result;
}

}  // namespace onnxconv::vulkan
