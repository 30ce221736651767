// The weights of a group are a matrix of outputs by taps. It multiplies the windows of a strip of
// positions at a time, which are gathered straight into packed panels.
#include "onnxconv/kernels/conv.hpp"

#include <algorithm>

#include "onnxconv/kernels/matrix_product.hpp"
#include "onnxconv/kernels/sliding_windows.hpp"

namespace onnxconv::detail {
namespace {

constexpr int64_t strip_width = 64;

struct Geometry {
  // Channels in each group.
  int64_t outputs;
  int64_t inputs;
  int64_t taps;
  int64_t plane;
};

// Fills [taps][strip_width] with the pixel under each tap of `count` windows, or with -1 for none.
void find_pixels(const SlidingWindows& windows, int64_t taps, int64_t first, int64_t count,
                 int64_t* pixels) {
  const int64_t stride = windows.last().stride;
  std::fill_n(pixels, taps * strip_width, -1);
  const auto note = [=](int64_t tap, int64_t window, int64_t pixel, int64_t length) {
    for (int64_t i = 0; i < length; ++i) {
      pixels[tap * strip_width + window - first + i] = pixel + i * stride;
    }
  };
  windows.visit_runs(first, first + count, note);
}

// Fills one panel, [inputs][taps][16], from the pixels of its windows.
template <class T>
void gather_panel(const Geometry& g, const T* x, const int64_t* sources, T* panel) {
  for (int64_t tap = 0; tap < g.taps; ++tap, sources += strip_width) {
    bool dense = sources[0] >= 0;
    for (int64_t j = 1; j < panel_width; ++j) {
      dense = dense && sources[j] == sources[0] + j;
    }
    for (int64_t channel = 0; channel < g.inputs; ++channel) {
      const T* from = x + channel * g.plane;
      T* to = panel + (channel * g.taps + tap) * panel_width;
      if (dense) {
        std::copy_n(from + sources[0], panel_width, to);
        continue;
      }
      for (int64_t j = 0; j < panel_width; ++j) {
        to[j] = sources[j] < 0 ? T{0} : from[sources[j]];
      }
    }
  }
}

// Adds weights * panels to `columns` columns of y, whose rows start `stride` apart.
void add_product(const Geometry& g, const float* weights, const float* panels, int64_t columns,
                 float* y, int64_t stride) {
  const int64_t depth = g.inputs * g.taps;
  matrix_product({.rows = g.outputs,
                  .columns = columns,
                  .depth = depth,
                  .a = weights,
                  .b = Panels::packed(panels, depth),
                  .c = {.y = y, .residual = y},
                  .c_stride = stride});
}

void add_product(const Geometry& g, const double* weights, const double* panels, int64_t columns,
                 double* y, int64_t stride) {
  const int64_t depth = g.inputs * g.taps;
  for (int64_t i = 0; i < g.outputs; ++i) {
    for (int64_t j = 0; j < columns; ++j) {
      const double* column = panels + j / panel_width * depth * panel_width + j % panel_width;
      for (int64_t k = 0; k < depth; ++k) {
        y[i * stride + j] += weights[i * depth + k] * column[k * panel_width];
      }
    }
  }
}

}  // namespace

template <class T>
Tensor<T> convolve(Context& ctx, const View<T>& x, const View<T>& weights, const View<T>& bias,
                   const ConvOptions& options) {
  const SlidingWindows windows = conv_windows(x.shape(), weights.shape(), options);
  const Geometry g{weights.dim(0) / options.groups, weights.dim(1), weights.shape().product(2),
                   x.shape().product(2)};
  if (bias.present() && bias.size() != weights.dim(0)) {
    fail("a bias of shape ", bias.shape(), " does not suit ", weights.dim(0), " channels");
  }
  Tensor<T> y = ctx.allocate<T>(windows.grid({x.dim(0), weights.dim(0)}));
  if (y.size() == 0) return y;
  const int64_t positions = y.shape().product(2);
  const int64_t strips = ceil_div(positions, strip_width);
  const int64_t depth = g.inputs * g.taps;
  const Tensor<T> scratch = ctx.allocate<T>({ctx.threads(), depth, strip_width});
  const Tensor<int64_t> sources = ctx.allocate<int64_t>({ctx.threads(), g.taps, strip_width});

  const auto convolve_strip = [&](int64_t piece, int thread) {
    T* panels = scratch.data() + thread * depth * strip_width;
    int64_t* pixels = sources.data() + thread * g.taps * strip_width;
    const int64_t image_group = piece / strips;
    const int64_t channel = image_group % options.groups * g.outputs;
    const int64_t first = piece % strips * strip_width;
    const int64_t columns = std::min(strip_width, positions - first);
    const T* planes = x.data() + image_group * g.inputs * g.plane;
    find_pixels(windows, g.taps, first, columns, pixels);
    for (int64_t j = 0; j < columns; j += panel_width) {
      gather_panel(g, planes, pixels + j, panels + j * depth);
    }
    T* to = y.data() + image_group * g.outputs * positions + first;
    for (int64_t i = 0; i < g.outputs; ++i) {
      std::fill_n(to + i * positions, columns, bias.present() ? bias[channel + i] : T{0});
    }
    add_product(g, weights.data() + channel * depth, panels, columns, to, positions);
  };
  ctx.parallel_for(x.dim(0) * options.groups * strips,
                   product_cost(g.outputs + 32, strip_width, depth),
                   [&](int64_t begin, int64_t end, int thread) {
                     for (int64_t piece = begin; piece < end; ++piece) {
                       convolve_strip(piece, thread);
                     }
                   });
  return y;
}

template Tensor<float> convolve(Context&, const View<float>&, const View<float>&,
                                const View<float>&, const ConvOptions&);
template Tensor<double> convolve(Context&, const View<double>&, const View<double>&,
                                 const View<double>&, const ConvOptions&);

}  // namespace onnxconv::detail
