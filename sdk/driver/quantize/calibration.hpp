// What the layers' inputs look like on the samples. Its size does not depend on their number.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <vector>

#include "sdk/driver/quantize/layers.hpp"
#include "sdk/driver/quantize/matrix.hpp"
#include "sdk/driver/quantize/samples.hpp"

namespace onnxconv::driver::quantize {

/// What was seen of one source. The samples form two halves, so that each can test what the other
/// suggests.
struct Observed {
  struct Half {
    /// Of each channel. They include zero.
    Row lows;
    Row highs;
    /// A file of windows that were drawn evenly, each as [channels][taps].
    std::filesystem::path windows;
  };

  std::array<Half, 2> halves;
  int64_t width = 0;
  int64_t windows = 0;
  /// In a sample, on average.
  double positions = 0;
  /// False if it held a NaN, an infinity or a number as large as a mask's.
  bool is_tame = true;

  bool is_usable() const { return is_tame && windows > 0; }
  /// Calls `visit` with a few of a half's windows at a time, one in each row.
  void read(const Half& half, const std::function<void(const Matrix&)>& visit) const;
};

/// Runs the samples that are not held out. The last outputs of `watching` are the sources.
std::vector<Observed> calibrate(const Program& watching, const std::vector<Source>& sources,
                                const Samples& samples, const Workshop& workshop);

}  // namespace onnxconv::driver::quantize
