// What code that was generated for `onnxconv bench --profile` calls on a device.
#pragma once

#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv {

/// The program defines it. It gets each step of a call, in order, once that has run. The other
/// arguments are those of profile_step in profile.hpp.
void profile_timed_step(const char* name, const char* kind, double flops, double bytes,
                        double seconds);

namespace vulkan {

inline void profile_step(Context& ctx, const char* name, const char* kind, double flops,
                         double bytes) {
  ctx.mark([=](double seconds) { profile_timed_step(name, kind, flops, bytes, seconds); });
}

}  // namespace vulkan
}  // namespace onnxconv
