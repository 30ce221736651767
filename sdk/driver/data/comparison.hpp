// Whether an output is what was expected.
#pragma once

#include <optional>
#include <string>

#include "sdk/driver/data/arrays.hpp"

namespace onnxconv::driver {

/// For floats. All else must be equal. The defaults are those of ONNX's own test suite.
struct Tolerance {
  double relative = 1e-3;
  double absolute = 1e-7;
  /// Takes the place of the other two: the largest error over a tensor's largest value.
  std::optional<double> max_error;
};

struct Comparison {
  /// Empty if they match.
  std::string mismatch;
  /// The largest finite error over the largest expected value, in the tensor where that is worst.
  double error = 0;
};

Comparison compare(const Datum& expected, const Datum& found, const Tolerance& tolerance);

}  // namespace onnxconv::driver
