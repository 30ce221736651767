// For rewrites that look through a Slice or a Split.
#pragma once

#include <cstdint>
#include <optional>

#include "onnxconv/sdk/node.hpp"

namespace onnxconv::sdk {

/// A value that is a run of neighbouring entries along one axis of another, whose rank is known.
struct Stretch {
  Value whole;
  int64_t axis;
  Dim start;

  static std::optional<Stretch> of(Value part);
};

/// Such a run along the last axis, which is not empty and whose bounds are numbers.
struct Columns {
  Value whole;
  int64_t start;
  int64_t width;

  static std::optional<Columns> of(Value part);
};

}  // namespace onnxconv::sdk
