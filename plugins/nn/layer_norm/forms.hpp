// The parts of which exporters build a normalization.
#pragma once

#include <optional>
#include <vector>

#include "onnxconv/plugin.hpp"

/// x, from the square root of x.
onnxconv::sdk::Value under_root(onnxconv::sdk::Value value);

/// x, from 1 / sqrt(x).
onnxconv::sdk::Value under_inverse_root(onnxconv::sdk::Value value);

/// The axes over which a node takes a mean while it keeps the rank. Empty for any other node.
std::vector<bool> averaged_axes(onnxconv::sdk::Node node);

/// x, from x minus its mean.
onnxconv::sdk::Value before_centering(onnxconv::sdk::Value value, const std::vector<bool>& axes);

/// The mean square of some floats, plus a number.
struct Variance {
  onnxconv::sdk::Value deviations;
  std::vector<bool> axes;
  double epsilon;

  static std::optional<Variance> of(onnxconv::sdk::Value value);
};
