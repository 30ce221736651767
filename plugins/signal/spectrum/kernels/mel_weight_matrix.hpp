// The triangular filters that turn a spectrum into mel bands.
#pragma once

#include <cmath>
#include <utility>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct MelOptions {
  int64_t bands = 0;
  int64_t dft_length = 0;
  int64_t sample_rate = 0;
  double lower_hertz = 0;
  double upper_hertz = 0;
};

namespace detail {

// Gives the bin of the spectrum where band `index` starts, the one before it peaks and the one
// before that ends.
inline auto mel_edges(const MelOptions& options) {
  const auto to_mel = [](double hertz) { return 2595 * std::log10(1 + hertz / 700); };
  const double lowest = to_mel(options.lower_hertz);
  const double step =
      (to_mel(options.upper_hertz) - lowest) / static_cast<double>(options.bands + 2);
  const auto length = static_cast<double>(options.dft_length + 1);
  return [=](int64_t index) {
    const double hertz =
        700 * (std::pow(10, (lowest + static_cast<double>(index) * step) / 2595) - 1);
    const double bin = std::floor(length * hertz / static_cast<double>(options.sample_rate));
    if (!(bin >= 0 && 2 * bin <= length)) {
      fail("mel bands must lie between 0 and half the sample rate of ", options.sample_rate);
    }
    return min_dim(static_cast<int64_t>(bin), options.dft_length / 2);
  };
}

}  // namespace detail

/// A matrix of [dft_length / 2 + 1, bands].
template <class T>
Tensor<T> mel_weight_matrix(Context& ctx, const MelOptions& options) {
  if (options.dft_length < 0) fail("the DFT length ", options.dft_length, " is negative");
  Tensor<T> y = ctx.filled<T>({options.dft_length / 2 + 1, options.bands}, T(0));
  if (options.bands == 0) return y;
  const auto edge = detail::mel_edges(options);
  int64_t peak = edge(0);
  int64_t end = edge(1);
  for (int64_t band = 0; band < options.bands; ++band) {
    const int64_t start = std::exchange(peak, end);
    end = edge(band + 2);
    const auto weight = [&](int64_t bin) -> T& { return y[bin * options.bands + band]; };
    for (int64_t bin = start; bin < peak; ++bin) {
      weight(bin) = static_cast<T>(static_cast<double>(bin - start) / (peak - start));
    }
    weight(peak) = T(1);
    for (int64_t bin = peak + 1; bin < end; ++bin) {
      weight(bin) = static_cast<T>(static_cast<double>(end - bin) / (end - peak));
    }
  }
  return y;
}

}  // namespace onnxconv
