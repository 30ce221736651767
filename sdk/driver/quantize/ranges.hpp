// The range that each channel of a layer's input gets in 8 bits.
#pragma once

#include <vector>

#include "sdk/driver/quantize/rounding.hpp"

namespace onnxconv::driver::quantize {

/// A channel's number x has the code x / step + zero. The weights take on the steps, which is how
/// a channel of outliers leaves the others their precision.
struct Ranges {
  Row steps;
  /// Whole numbers, and all the same if the input is padded.
  Row zeros;
};

/// The ranges that give the least error in the results of these layers.
Ranges choose_ranges(const Source& source, const Observed& observed, const Moments& moments,
                     const std::vector<const Matrix*>& layers);

/// A list by channel, with each entry once for each tap.
Row by_column(const Row& by_channel, int64_t taps);

}  // namespace onnxconv::driver::quantize
