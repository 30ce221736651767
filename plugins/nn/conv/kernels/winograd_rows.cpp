// Each row of the kernel is cut into triples of taps. A patch of four results then takes six
// products for each triple in place of twelve, and each of those six points is a matrix product.
#include "onnxconv/kernels/winograd_rows.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "onnxconv/kernels/framed_windows.hpp"
#include "onnxconv/kernels/matrix_product.hpp"
#include "onnxconv/kernels/winograd_transforms.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv {
namespace winograd {
namespace {

constexpr int64_t most_patches = 16 * tile_rows;

int64_t patches_in_row(const ConvAxis& width) {
  return ceil_div(width.output, 4 * width.dilation) * width.dilation;
}

// Where a patch starts in the frame and in the result, and how many of its four results exist.
struct RowPatch {
  int64_t input;
  int64_t output;
  int64_t count;
};

class RowLayer {
 public:
  RowLayer(Context& ctx, const ConvImage& image, const Panels& weights, const Epilogue& epilogue)
      : image_(image),
        weights_(weights),
        epilogue_(epilogue),
        triples_(ceil_div(image.width.kernel, 3)),
        depth_(image.height.kernel * triples_ * image.inputs),
        stride_(ceil_div(image.outputs, panel_width) * panel_width),
        filters_(ctx.allocate<float>({6, packed_size(depth_, image.outputs)})) {
    // The frame has room for whole patches and whole triples.
    ConvAxis width = image.width;
    width.output = 4 * patches_in_row(width);
    width.kernel = 3 * triples_;
    FramedWindows windows{{image.height, width}, image.batch, image.inputs, true};
    frame_ = windows.frame(ctx, image.x);
    ConvAxis& framed = windows.windows.axes[1];
    framed.output = 1;
    rows_ = windows.corners(ctx);
    framed.kernel = image.width.kernel;
    taps_ = windows.runs(ctx);
    ctx.parallel_for(stride_ / panel_width, 10.0 * static_cast<double>(depth_),
                     [&](int64_t begin, int64_t end) { transform_filters(begin, end); });
  }

  int64_t patches() const { return rows_.size() * patches_in_row(image_.width); }
  double cost(int64_t count) const { return 6 * product_cost(count, image_.outputs, depth_); }
  int64_t room(int64_t count) const { return count * (6 * stride_ + depth_); }

  void compute(int64_t first, int64_t count, float* scratch) const {
    std::array<RowPatch, most_patches> all;
    const std::span band(all.data(), static_cast<size_t>(count));
    locate(first, band);
    float* const inputs = scratch + 6 * count * stride_;
    constexpr std::array readers{&RowLayer::read<0>, &RowLayer::read<1>, &RowLayer::read<2>,
                                 &RowLayer::read<3>, &RowLayer::read<4>, &RowLayer::read<5>};
    for (int64_t point = 0; const auto reader : readers) {
      (this->*reader)(band, inputs);
      matrix_product({.rows = count,
                      .columns = stride_,
                      .depth = depth_,
                      .a = inputs,
                      .b = Panels::packed(&filters_[point * filters_.dim(1)], depth_),
                      .c = {scratch + point * count * stride_},
                      .cold = true});
      ++point;
    }
    is_moderate(scratch, count * stride_) ? write(band, scratch) : write_directly(band);
  }

 private:
  void transform_filters(int64_t begin, int64_t end) const {
    const int64_t kernel = image_.width.kernel;
    const int64_t length = image_.inputs * panel_width;
    const int64_t point_size = filters_.dim(1);
    float* to = &filters_[begin * depth_ * panel_width];
    for (int64_t panel = begin; panel < end; ++panel) {
      for (int64_t i = 0; i < image_.height.kernel * triples_; ++i, to += length) {
        const int64_t tap = i % triples_ * 3;
        const float* const from =
            weights_.from((i / triples_ * kernel + tap) * image_.inputs, panel * panel_width).data;
        for (int64_t j = 0; j < length; j += Floats::size) {
          const auto load = [&](int k) {
            return tap + k < kernel ? Floats::load(from + k * length + j) : 0.0F;
          };
          const Line<6> line = transform_filter({load(0), load(1), load(2)});
#pragma GCC unroll 6
          for (int point = 0; point < 6; ++point) {
            line[point].store(to + point * point_size + j);
          }
        }
      }
    }
  }

  // With a dilation, neighbouring patches interleave.
  void locate(int64_t first, std::span<RowPatch> band) const {
    const ConvAxis& width = image_.width;
    const int64_t in_row = patches_in_row(width);
    int64_t row = first / in_row;
    int64_t phase = first % width.dilation;
    int64_t start = 4 * (first % in_row - phase);
    for (RowPatch& patch : band) {
      const int64_t column = start + phase;
      const int64_t left = max_dim(width.output - column, 0);
      patch = {rows_[row] + column * image_.inputs, (row * width.output + column) * image_.outputs,
               left > 3 * width.dilation ? 4 : ceil_div(left, width.dilation)};
      if (++phase < width.dilation) continue;
      phase = 0;
      start = start + 4 * width.dilation == 4 * in_row ? 0 : start + 4 * width.dilation;
      row += start == 0 ? 1 : 0;
    }
  }

  // One point at a time, whose inputs then fit in the cache. The compiler drops the other five.
  template <int Point>
  [[gnu::flatten]] void read(std::span<const RowPatch> band, float* to) const {
    const int64_t inputs = image_.inputs;
    const int64_t kernel = image_.width.kernel;
    const int64_t step = image_.width.dilation * inputs;
    for (const RowPatch& patch : band) {
      for (int64_t row = 0; row < taps_.size(); row += kernel) {
        const float* x = &frame_[patch.input + taps_[row]];
        for (int64_t tap = 0; tap < kernel; tap += 3, x += 3 * step, to += inputs) {
          simd::sweep<float>(0, inputs, [=](auto at) {
            const auto load = [&](int i) { return at.load(x + i * step); };
            at.store(
                to, transform_input({load(0), load(1), load(2), load(3), load(4), load(5)})[Point]);
          });
        }
      }
    }
  }

  // Every input shows in the first point or in the last, and every weight in the second.
  static bool is_moderate(const float* sums, int64_t size) {
    simd::Mask beyond = Floats(0.0F) != 0.0F;
    for (int64_t i = 0; i < size; i += Floats::size) {
      const auto magnitude = [&](int point) { return abs(Floats::load(sums + point * size + i)); };
      beyond = beyond || !(magnitude(0) + magnitude(1) + magnitude(5) < 1e15F);
    }
    return !simd::any(beyond);
  }

  [[gnu::flatten]] void write(std::span<const RowPatch> band, const float* sums) const {
    const Epilogue epilogue = epilogue_;
    const int64_t outputs = image_.outputs;
    const int64_t step = image_.width.dilation * outputs;
    const int64_t size = std::ssize(band) * stride_;
    for (const RowPatch& patch : band) {
      simd::sweep<float>(0, outputs, [&](auto at) {
        const auto load = [&](int point) { return Floats::load(sums + point * size + at.offset); };
        const Line<4> line =
            transform_output({load(0), load(1), load(2), load(3), load(4), load(5)});
        const Floats bias = epilogue.load_bias(at.offset, at.lanes());
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) {
          if (i < patch.count)
            epilogue.store(line[i] + bias, patch.output + i * step + at.offset, at.lanes());
        }
      });
      if (patch.count > 0)
        epilogue.activation(epilogue.y + patch.output, patch.count, outputs, step);
      sums += stride_;
    }
  }

  [[gnu::cold]] void write_directly(std::span<const RowPatch> band) const {
    for (const RowPatch& patch : band) {
      if (patch.count == 0) continue;
      matrix_product({.rows = patch.count,
                      .columns = image_.outputs,
                      .depth = taps_.size() * image_.inputs,
                      .a = &frame_[patch.input],
                      .a_stride = image_.width.dilation * image_.inputs,
                      .b = weights_,
                      .c = epilogue_.from(patch.output),
                      .c_stride = image_.width.dilation * image_.outputs,
                      .run_offsets = {taps_.begin(), taps_.end()}});
    }
  }

  const ConvImage& image_;
  Panels weights_;
  const Epilogue& epilogue_;
  int64_t triples_;
  int64_t depth_;
  // Between the sums of two patches.
  int64_t stride_;
  // [points][outputs / 16][depth][16]
  Tensor<float> filters_;
  Tensor<float> frame_;
  // Where each row of windows starts in the frame, and each tap from there.
  Tensor<int64_t> rows_;
  Tensor<int64_t> taps_;
};

}  // namespace
}  // namespace winograd

ONNXCONV_SHARED bool winograd_rows_are_faster(const ConvImage& image) {
  const ConvAxis& width = image.width;
  if (width.stride != 1 || width.kernel < 3 || image.inputs < 16 || image.outputs < 16)
    return false;
  // In multiply-adds for each pair of an input and an output channel, and each row of the kernel.
  const auto triples = static_cast<double>(ceil_div(width.kernel, 3));
  const auto patches =
      static_cast<double>(image.batch * image.height.output * winograd::patches_in_row(width));
  const double patch = 6 * triples * (1 + 16.0 / static_cast<double>(image.outputs)) +
                       160.0 / static_cast<double>(image.inputs * image.height.kernel);
  return patches * patch + 200 * triples <
         0.9 * static_cast<double>(width.kernel * image.result_pixels());
}

ONNXCONV_SHARED void convolve_by_winograd_rows(Context& ctx, const ConvImage& image,
                                               const Panels& weights, const Epilogue& epilogue) {
  const winograd::RowLayer layer(ctx, image, weights, epilogue);
  const int64_t patches = layer.patches();
  // The sums of narrow layers stay in the nearest cache.
  const int64_t most = image.outputs <= 64 ? winograd::most_patches / 4 : winograd::most_patches;
  const int64_t bands = min_dim(ceil_div(patches, most * ctx.threads()) * ctx.threads(), patches);
  const int64_t largest = ceil_div(patches, bands);
  const int64_t room = ceil_div(layer.room(largest), panel_width) * panel_width;
  const Tensor<float> scratch = ctx.allocate<float>({ctx.threads(), room});
  ctx.parallel_for(bands, layer.cost(largest), [&](int64_t begin, int64_t end, int thread) {
    for (int64_t band = begin; band < end; ++band) {
      const int64_t first = patches * band / bands;
      layer.compute(first, patches * (band + 1) / bands - first, &scratch[thread * room]);
    }
  });
}

}  // namespace onnxconv
