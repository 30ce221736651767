// What the kernels that only move elements share. Their shaders see words, and no types.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan::moves {

/// The bytes of the widest word that a shader can move and that divides `bytes`. For several
/// numbers, join them with `|`.
constexpr int64_t widest_word(int64_t bytes) {
  bytes |= 16;
  return bytes & -bytes;
}

/// A host's view with the shape of `x` and no elements, for a kernel that only works out a shape.
inline onnxconv::View<std::byte> outline(const AnyView& x) {
  return {static_cast<const std::byte*>(nullptr), x.shape()};
}

}  // namespace onnxconv::vulkan::moves
