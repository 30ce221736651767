// The weights of a group are a matrix of outputs by taps. It multiplies the windows of a strip of
// positions at a time, which are gathered straight into packed panels.
#include "onnxconv/kernels/conv.hpp"

#include "onnxconv/kernels/matrix_product.hpp"

namespace onnxconv::detail {
namespace {

constexpr int64_t strip_width = 64;

struct Geometry {
  Geometry(const Shape& x, const Shape& weights, const ConvOptions& options)
      : rank(x.size() - 2), outputs(weights[0] / max_dim(options.groups, 1)), inputs(weights[1]) {
    if (rank < 1 || weights.size() != x.size() || options.groups < 1 ||
        x[1] != inputs * options.groups || weights[0] != outputs * options.groups) {
      fail("cannot convolve ", x, " with weights ", weights, " in ", options.groups, " groups");
    }
    result = {x[0], weights[0]};
    for (int i = 0; i < rank; ++i) {
      axes[i] = conv_axis(options, i, rank, x[i + 2], weights[i + 2]);
      result.push_back(axes[i].output);
    }
    taps = weights.product(2);
    plane = x.product(2);
  }

  // The place in an input plane that a tap reads for a position, or -1 in the padding.
  int64_t source(int64_t position, int64_t tap) const {
    int64_t offset = 0;
    int64_t step = 1;
    for (int i = rank - 1; i >= 0; --i) {
      const ConvAxis& axis = axes[i];
      const int64_t place = axis.source(position % axis.output, tap % axis.kernel);
      if (!axis.contains(place)) return -1;
      offset += place * step;
      step *= axis.input;
      position /= axis.output;
      tap /= axis.kernel;
    }
    return offset;
  }

  int rank;
  // Channels in each group.
  int64_t outputs;
  int64_t inputs;
  int64_t taps = 0;
  int64_t plane = 0;
  std::array<ConvAxis, max_rank> axes;
  Shape result;
};

// Fills one panel, [inputs][taps][16], with the windows of `count` positions.
template <class T>
void gather_panel(const Geometry& g, const T* x, int64_t first, int64_t count, T* panel) {
  for (int64_t tap = 0; tap < g.taps; ++tap) {
    std::array<int64_t, panel_width> sources;
    bool dense = true;
    for (int64_t j = 0; j < panel_width; ++j) {
      sources[j] = j < count ? g.source(first + j, tap) : -1;
      dense = dense && sources[j] >= 0 && sources[j] == sources[0] + j;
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
                  .a_stride = depth,
                  .b = Panels::packed(panels, depth),
                  .c = y,
                  .c_stride = stride,
                  .residual = y});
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

template <class T>
Tensor<T> convolve_strips(Context& ctx, const View<T>& x, const View<T>& weights,
                          const View<T>& bias, const ConvOptions& options) {
  const Geometry g(x.shape(), weights.shape(), options);
  if (bias.present() && bias.size() != weights.dim(0)) {
    fail("a bias of shape ", bias.shape(), " does not suit ", weights.dim(0), " channels");
  }
  Tensor<T> y = ctx.allocate<T>(g.result);
  if (y.size() == 0) return y;
  const int64_t positions = g.result.product(2);
  const int64_t strips = ceil_div(positions, strip_width);
  const int64_t depth = g.inputs * g.taps;
  const Tensor<T> scratch = ctx.allocate<T>({ctx.threads(), depth, strip_width});

  const auto convolve_strip = [&](int64_t piece, T* panels) {
    const int64_t image_group = piece / strips;
    const int64_t channel = image_group % options.groups * g.outputs;
    const int64_t first = piece % strips * strip_width;
    const int64_t columns = std::min(strip_width, positions - first);
    const T* planes = x.data() + image_group * g.inputs * g.plane;
    for (int64_t j = 0; j < columns; j += panel_width) {
      gather_panel(g, planes, first + j, columns - j, panels + j * depth);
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
                       convolve_strip(piece, scratch.data() + thread * depth * strip_width);
                     }
                   });
  return y;
}

}  // namespace

Tensor<float> convolve(Context& ctx, const View<float>& x, const View<float>& weights,
                       const View<float>& bias, const ConvOptions& options) {
  return convolve_strips(ctx, x, weights, bias, options);
}

Tensor<double> convolve(Context& ctx, const View<double>& x, const View<double>& weights,
                        const View<double>& bias, const ConvOptions& options) {
  return convolve_strips(ctx, x, weights, bias, options);
}

}  // namespace onnxconv::detail
