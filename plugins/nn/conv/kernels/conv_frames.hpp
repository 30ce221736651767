// A convolution over three axes is a sum of convolutions over two: one for each tap along the
// first. So it has all their methods, and spends nothing on frames that lie in the padding.
#pragma once

#include <utility>

#include "onnxconv/kernels/conv_image.hpp"

namespace onnxconv {

/// Finishes `pixels` results that have no terms.
inline void finish_without_terms(const Epilogue& epilogue, int64_t pixels, int64_t channels) {
  for (int64_t pixel = 0; pixel < pixels; ++pixel) {
    for (int64_t channel = 0; channel < channels; channel += simd::Floats::size) {
      const int64_t lanes = min_dim(simd::Floats::size, channels - channel);
      epilogue.store(epilogue.load_bias(channel, lanes), pixel * channels + channel, lanes);
    }
  }
  epilogue.activation(epilogue.y, pixels, channels, channels);
}

/// Calls `convolve(frames, tap, epilogue)` for each term, with successive frames as a batch.
template <class Convolve>
void convolve_frames(const ConvImage& image, const Epilogue& epilogue, const Convolve& convolve) {
  const ConvAxis axis = image.frames;
  ConvImage part = image;
  if (axis.is_pointwise()) {
    part.batch *= axis.input;
    return convolve(part, 0, epilogue);
  }
  const auto taps_of = [&](int64_t frame) {
    const Clipped taps =
        clip_positions(axis.source(frame, 0), axis.dilation, axis.kernel, axis.input);
    return std::pair(taps.skipped, taps.skipped + taps.count);
  };
  for (int64_t i = 0; i < image.batch * axis.output; i += part.batch) {
    const int64_t frame = i % axis.output;
    const auto [first, end] = taps_of(frame);
    part.batch = 1;
    while (axis.stride == 1 && frame + part.batch < axis.output &&
           taps_of(frame + part.batch) == taps_of(frame)) {
      ++part.batch;
    }
    const Epilogue results = epilogue.from(image.result_offset(i, 0, 0));
    if (first == end) finish_without_terms(results, part.result_pixels(), image.outputs);
    for (int64_t tap = first; tap < end; ++tap) {
      part.x = image.pixel(i / axis.output * axis.input + axis.source(frame, tap), 0, 0);
      convolve(part, tap, results.for_term(tap == first, tap + 1 == end));
    }
  }
}

}  // namespace onnxconv
