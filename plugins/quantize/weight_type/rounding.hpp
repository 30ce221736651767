// A constant of floats in a narrower type, as the standard ops that widen it again.
#pragma once

#include <stdexcept>

#include "onnxconv/plugin.hpp"

namespace weight_type {

using namespace onnxconv::sdk;

/// Says why a weight must stay as it is.
struct Misfit : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The weight in 16 bits.
Value in_halves(Value weight, Element type);

/// A DequantizeLinear of codes of 4 or 8 bits, whose blocks run along `axis`. With 8 bits, a block
/// is the whole axis.
Value in_blocks(Rewriter& graph, Value weight, int bits, size_t axis);

/// A DequantizeLinear of codes of 8 bits, with a scale for each step along the first axis.
Value in_channels(Rewriter& graph, Value weight);

}  // namespace weight_type
