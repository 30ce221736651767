// What the source files of the plugin give each other.
#pragma once

#include "onnxconv/kernels/cast.hpp"
#include "onnxconv/plugin.hpp"

/// The type to which a Cast, a CastLike or a BitCast converts.
onnxconv::sdk::Element target_type(const onnxconv::sdk::Node& node);
/// The attributes saturate and round_mode.
onnxconv::CastOptions cast_options(const onnxconv::sdk::Node& node);
/// How the attribute and the kernel's option spell a mode.
const char* name_of(onnxconv::PowerRounding mode);
/// The bits of one element in an ONNX file.
int bit_width(onnxconv::sdk::Element element);

/// A constant of numbers as another numeric type. Absent if that would enlarge a large one.
onnxconv::sdk::Value cast_constant(onnxconv::sdk::Value input, onnxconv::sdk::Element to,
                                   onnxconv::CastOptions options);

onnxconv::sdk::Entries bit_cast_entries();
onnxconv::sdk::Entries cast_rewrites();
onnxconv::sdk::Entries vulkan_entries();
