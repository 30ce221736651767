#pragma once

#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::custom {

inline constexpr auto unit_rows_shader = vulkan::spirv({
#include "onnxconv/kernels/vulkan_unit_rows.comp.inc"
});

inline vulkan::Tensor<float> unit_rows(vulkan::Context& ctx, vulkan::View<float> x) {
  struct Parameters {
    vulkan::Int columns;
  };
  const int64_t columns = x.dim(-1);
  const int64_t rows = columns > 0 ? x.size() / columns : 0;
  vulkan::Tensor<float> y = ctx.allocate<float>(x.shape());
  ctx.dispatch({.shader = unit_rows_shader, .groups = rows, .writes = {y}, .reads = {x}},
               Parameters{columns});
  return y;
}

}  // namespace onnxconv::custom
