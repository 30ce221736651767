// What a program that uses Vulkan itself would have: a device, and a buffer that it has filled.
#pragma once

#include <cstdint>
#include <span>

#include "onnxconv/runtime/vulkan_context.hpp"

struct OwnDevice {
  onnxconv::vulkan::Device::Handles handles;
  onnxconv::vulkan::BufferRange numbers;
};

/// They last as long as the process.
OwnDevice make_own_device(std::span<const int64_t> numbers);
