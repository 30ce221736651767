// Fourier transforms of any length, in n log n. The last axis of a signal has one entry for real
// numbers and two for complex ones. All types are transformed as doubles, which is no slower.
#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct DftOptions {
  int64_t axis = -2;
  /// The signal is cut, or padded with zeros, to this length.
  std::optional<int64_t> length = {};
  bool inverse = false;
  /// Whether the spectrum is only the first half of that of a real signal.
  bool onesided = false;
};

struct StftOptions {
  int64_t step = 1;
  /// Of a frame. By default it is that of the window, or without one that of the signal.
  std::optional<int64_t> length = {};
  bool onesided = true;
};

namespace detail {

Tensor<double> dft(Context& ctx, const View<double>& x, const DftOptions& options);
Tensor<double> stft(Context& ctx, const View<double>& x, const View<double>& window,
                    const StftOptions& options);

}  // namespace detail

/// The discrete Fourier transform along one axis, or its inverse.
template <class T>
View<T> dft(Context& ctx, View<T> x, const DftOptions& options = {}) {
  return convert<T>(ctx, detail::dft(ctx, convert<double>(ctx, std::move(x)), options));
}

/// The spectra [batch, frames, bins, 2] of overlapping frames. The window may be left out.
template <class T>
View<T> stft(Context& ctx, View<T> x, std::type_identity_t<View<T>> window,
             const StftOptions& options) {
  return convert<T>(ctx, detail::stft(ctx, convert<double>(ctx, std::move(x)),
                                      convert<double>(ctx, std::move(window)), options));
}

}  // namespace onnxconv
