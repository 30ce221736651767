// Transposed convolution in ONNX's layout, over any number of spatial axes and with any weights.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "onnxconv/kernels/conv_transpose_axis.hpp"
#include "onnxconv/kernels/matmul.hpp"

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

// Adds terms, laid out as [taps][positions], to the places in a plane that the axes give them.
template <class T>
void scatter_terms(std::span<const ConvAxis> axes, const T* terms, int64_t tap_step, T* plane) {
  const ConvAxis& axis = axes.front();
  int64_t inner_positions = 1;
  int64_t inner_taps = 1;
  int64_t inner_places = 1;
  for (const ConvAxis& inner : axes.subspan(1)) {
    inner_positions *= inner.output;
    inner_taps *= inner.kernel;
    inner_places *= inner.input;
  }
  for (int64_t tap = 0; tap < axis.kernel; ++tap) {
    const T* from = terms + tap * inner_taps * tap_step;
    for (int64_t position = 0; position < axis.output; ++position, from += inner_positions) {
      const int64_t place = axis.source(position, tap);
      if (!axis.contains(place)) continue;
      if (axes.size() == 1) {
        plane[place] += *from;
      } else {
        scatter_terms(axes.subspan(1), from, tap_step, plane + place * inner_places);
      }
    }
  }
}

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
  std::array<ConvAxis, max_rank> axes;
  Shape shape{x.dim(0), outputs};
  for (int i = 0; i < rank; ++i) {
    axes[i] = conv_transpose_axis(options, i, rank, x.dim(i + 2), weights.dim(i + 2));
    shape.push_back(axes[i].input);
  }
  Tensor<T> y = ctx.allocate<T>(shape);

  // Every product of a tap with a position: [batch, outputs, taps, positions].
  const int64_t inputs = x.dim(1) / groups;
  const int64_t positions = x.shape().product(2);
  const int64_t taps = weights.shape().product(2);
  const View<T> terms =
      matmul(ctx, weights.reshaped({groups, inputs, weights.dim(1) * taps}),
             x.reshaped({x.dim(0), groups, inputs, positions}), {.transpose_a = true});
  const int64_t places = shape.product(2);
  const auto scatter = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      T* plane = y.data() + i * places;
      std::fill_n(plane, places, bias.present() ? bias[i % outputs] : T{0});
      scatter_terms({axes.data(), static_cast<size_t>(rank)}, terms.data() + i * taps * positions,
                    positions, plane);
    }
  };
  ctx.parallel_for(x.dim(0) * outputs, static_cast<double>(taps * positions), scatter);
  return y;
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
