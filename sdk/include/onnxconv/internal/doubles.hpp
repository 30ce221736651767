// For lowerings whose kernels compute in float32, and convert narrower floats themselves.
#pragma once

#include <algorithm>

#include "onnxconv/plugin.hpp"

namespace onnxconv::sdk {

inline bool has_no_doubles(const Node& node) {
  const auto is_double = [](Value value) { return value && value.element() == Element::float64; };
  return std::ranges::none_of(node.inputs(), is_double) &&
         std::ranges::none_of(node.outputs(), is_double);
}

}  // namespace onnxconv::sdk
