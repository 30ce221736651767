// What the plugin's source files share.
#pragma once

#include "onnxconv/plugin.hpp"

/// The private ops Narrow and Widen, and the rewrites by which ops on 16-bit floats calculate in
/// float32.
onnxconv::sdk::Entries widening_entries();

/// Whether a value is there, and is of float16 or bfloat16.
inline bool is_half(onnxconv::sdk::Value value) {
  using onnxconv::sdk::Element;
  return value.element() == Element::float16 || value.element() == Element::bfloat16;
}
