// Rounding weights so that the errors cancel on the inputs that a layer really gets.
#pragma once

#include <vector>

#include "sdk/driver/quantize/calibration.hpp"

namespace onnxconv::driver::quantize {

/// How the columns of a source's windows vary, alone and together.
struct Moments {
  /// Columns of one group whose errors make up for each other.
  struct Part {
    int64_t group;
    /// Within the group. The last is rounded first.
    std::vector<int64_t> columns;
    /// Below the diagonal: how much of the error in the row's column the column's takes on.
    Matrix feedback;
  };

  Moments(const Source& source, const Observed& observed);

  int64_t groups;
  Row means;
  Row squares;
  std::vector<Part> parts;
};

/// A matrix with a row for each output, as codes.
struct Rounded {
  Matrix codes;
  /// With a column for each block of inputs and each tap. With 8 bits there is one.
  Matrix scales;
  Matrix zeros;
  /// The numbers that the codes stand for.
  Matrix numbers;
};

/// The inputs that share a scale of 4 bits.
inline constexpr int64_t nibbles_in_block = 32;

/// For each weight, the entry of a list that goes by the columns of its group.
Matrix for_each_weight(const Row& by_column, int64_t outputs, int64_t groups);

/// Rounds to 8 or 4 bits. Without `moments`, each weight goes to its nearest code. `steps` are
/// those in which the columns of the input will be counted, or empty for ones: the codes then hold
/// the weights times these.
Rounded round_weights(const Matrix& weights, int bits, int64_t taps, const Moments* moments,
                      const Row& steps = {});

}  // namespace onnxconv::driver::quantize
