// How far a call's outputs are from the original's.
#pragma once

#include <span>
#include <vector>

#include "sdk/driver/quantize/program.hpp"

namespace onnxconv::driver::quantize {

/// Of one output, on one sample or summed over several.
struct Distance {
  /// The sums of the squares of the differences, and of the original's floats.
  double error = 0;
  double size = 0;
  /// Of largest classes, or of the elements of an output that holds no floats.
  double agreed = 0;
  double compared = 0;
  /// For probabilities, `error` of their fourth roots. The plain error comes from the few places
  /// where the model hesitates, and this one from many, so it scatters less. Otherwise `error`.
  double steady_error = 0;

  /// The relative root-mean-square error.
  double relative() const;
};

/// One for each output.
using Distances = std::vector<Distance>;

/// An error is infinite for a NaN, for another shape, and for an output that is missing.
Distances distances(const Data& found, const Data& expected);

Distances sum(std::span<const Distances> samples);

/// The relative error of the worst output.
double worst_error(std::span<const Distances> samples);

/// The same plus so many standard errors, which other samples of the same kind will seldom exceed.
double error_bound(std::span<const Distances> samples, double deviations);

}  // namespace onnxconv::driver::quantize
