// Transposed convolution in ONNX's layout, over any number of spatial axes and with any weights.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "onnxconv/kernels/conv_transpose_axis.hpp"
#include "onnxconv/kernels/matmul.hpp"
#include "onnxconv/kernels/overlap_add.hpp"

namespace onnxconv {

struct ConvTransposeOptions {
  Shape strides = {};
  /// What is cut from the starts of all spatial axes, then from their ends.
  Ints pads = {};
  ConvPadding padding = ConvPadding::given;
  Shape dilations = {};
  Shape output_padding = {};
  /// The spatial dims of the result. If given, they decide the pads.
  Shape output_shape = {};
  int64_t groups = 1;
};

namespace detail {

template <class T>
View<T> convolve_transposed(Context& ctx, const View<T>& x, const View<T>& weights,
                            const View<T>& bias, const ConvTransposeOptions& options) {
  const int rank = x.rank() - 2;
  const int64_t groups = options.groups;
  if (rank < 1 || weights.rank() != x.rank() || groups < 1 || x.dim(1) != weights.dim(0) ||
      x.dim(1) % groups != 0) {
    fail("cannot convolve ", x.shape(), " with transposed weights ", weights.shape(), " in ",
         groups, " groups");
  }
  const int64_t outputs = weights.dim(1) * groups;
  if (bias.present() && bias.size() != outputs) {
    fail("a bias of shape ", bias.shape(), " does not suit ", outputs, " channels");
  }
  SlidingWindows windows;
  for (int i = 0; i < rank; ++i) {
    windows.add(conv_transpose_axis(options, i, rank, x.dim(i + 2), weights.dim(i + 2)));
  }

  // Every product of a tap with a position: [batch, outputs, taps, positions].
  const int64_t inputs = x.dim(1) / groups;
  const int64_t positions = x.shape().product(2);
  const int64_t taps = weights.shape().product(2);
  const View<T> terms =
      matmul(ctx, weights.reshaped({groups, inputs, weights.dim(1) * taps}),
             x.reshaped({x.dim(0), groups, inputs, positions}), {.transpose_a = true});
  return overlap_add(ctx, windows, terms.data(), x.dim(0), outputs, bias);
}

}  // namespace detail

/// Spreads x [batch, inputs, spatial...] through weights [inputs, outputs / groups, kernel...].
template <class T>
Tensor<T> conv_transpose(Context& ctx, View<T> x, View<T> weights,
                         std::type_identity_t<View<T>> bias = {},
                         const ConvTransposeOptions& options = {}) {
  using Wide = Compute<T>;
  View<Wide> y = detail::convolve_transposed(
      ctx, convert<Wide>(ctx, x), convert<Wide>(ctx, weights), convert<Wide>(ctx, bias), options);
  return ctx.writable(convert<T>(ctx, std::move(y)));
}

}  // namespace onnxconv
