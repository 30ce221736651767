// Every version of Resize and Upsample, in the terms of the newest Resize.
#pragma once

#include <string>

#include "onnxconv/plugin.hpp"

/// The newest Resize, which also has the roundings of the oldest. Rewrites add this one.
inline constexpr const char* private_resize_op = "onnxconv::Resize";

struct ResizeConfig {
  /// These three are absent if they are known to be empty.
  onnxconv::sdk::Value roi{};
  onnxconv::sdk::Value scales{};
  onnxconv::sdk::Value sizes{};
  onnxconv::sdk::Int64s axes{};
  std::string mode{};
  std::string grid = "asymmetric";
  std::string rounding = "floor";
  std::string aspect = "stretch";
  float cubic_a = -0.75F;
  float outside = 0;
  bool exclude_outside = false;
  bool antialias = false;

  static ResizeConfig of(const onnxconv::sdk::Node& node);
  /// Those of the private op.
  onnxconv::sdk::Attributes attributes() const;
  /// The axes that the scales or the sizes belong to, from 0 to `rank`.
  onnxconv::sdk::Int64s chosen_axes(size_t rank) const;
};
