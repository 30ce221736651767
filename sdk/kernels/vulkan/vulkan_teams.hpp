// Shares out the lines of a tensor, for shaders that pass over each line more than once.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "onnxconv/runtime/lines.hpp"
#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {

/// A team of invocations has one line, and a workgroup has one team or several. This is a parameter
/// of a shader that includes vulkan_teams.glsl, and must be dispatched with its `workgroup`.
struct Teams {
  Int lines;
  Int length;
  Int inner;
  Int members;
  Int workgroup;

  static Teams of(const Limits& limits, const Lines& lines) {
    const auto power_of_two = [](int64_t least) {
      return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(least)));
    };
    int64_t workgroup = limits.workgroup;
    int64_t members = power_of_two(ceil_div(lines.length, 8));
    if (lines.inner > 1) {
      // Neighbouring invocations take neighbouring lines, to read memory in runs.
      members = min_dim(members, workgroup / min_dim(power_of_two(lines.inner), 16));
    } else if (members > 16) {
      members = workgroup = min_dim(workgroup, members <= 128 ? 64 : 256);
    }
    return {lines.count(), lines.length, lines.inner, members, workgroup};
  }

  int64_t groups() const { return ceil_div(lines.value, workgroup.value / members.value); }
};

}  // namespace onnxconv::vulkan
