// Each 4x4 patch of the result comes from 6x6 inputs. Once inputs and filters are transformed, each
// of the 36 points is a matrix product: patches by input channels by output channels.
#include "onnxconv/kernels/winograd.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "onnxconv/kernels/winograd_products.hpp"
#include "onnxconv/kernels/winograd_transforms.hpp"

namespace onnxconv {
namespace winograd {
namespace {

// A dilated convolution is several plain ones, each on every n-th pixel.
int64_t patches_along(const ConvAxis& axis) {
  return ceil_div(axis.output, 4 * axis.dilation) * axis.dilation;
}

int64_t patch_count(const ConvImage& image) {
  return image.batch * patches_along(image.height) * patches_along(image.width);
}

// A patch's place along one axis. It steps on without dividing, which narrow layers would notice.
class Position {
 public:
  Position(const ConvAxis& axis, int64_t index)
      : dilation_(axis.dilation),
        end_(4 * patches_along(axis)),
        phase_(index % dilation_),
        start_(4 * (index - phase_)) {}

  // The first of its four results.
  int64_t first() const { return start_ + phase_; }

  // Moves to the next patch, or back to the first and says so.
  bool advance_and_wrap() {
    if (++phase_ < dilation_) return false;
    phase_ = 0;
    start_ += 4 * dilation_;
    if (start_ == end_) start_ = 0;
    return start_ == 0;
  }

 private:
  int64_t dilation_;
  int64_t end_;
  int64_t phase_;
  int64_t start_;
};

struct Patch {
  Patch(const ConvImage& of, int64_t index)
      : image(index / patches_along(of.width) / patches_along(of.height)),
        row(of.height, index / patches_along(of.width) % patches_along(of.height)),
        column(of.width, index % patches_along(of.width)) {}

  void advance() {
    if (column.advance_and_wrap() && row.advance_and_wrap()) ++image;
  }

  int64_t image;
  Position row;
  Position column;
};

// Moves patches between the tensors and the 36 points. Each also asks the cache for the pixels of
// its neighbour, whose six rows are more streams than processors follow by themselves.
class Patches {
 public:
  Patches(const ConvImage& image, const Panels& weights, const Epilogue& epilogue,
          const float* zeros)
      : image_(image), weights_(weights), epilogue_(epilogue), zeros_(zeros) {}

  // Fills in the transformed inputs of a block's patches from `begin` up to `end`.
  [[gnu::flatten]] void read(const Block& block, int64_t begin, int64_t end) const {
    const ConvAxis& height = image_.height;
    const ConvAxis& width = image_.width;
    const int64_t column_step = width.dilation * image_.inputs;
    const int64_t row_step = height.dilation * width.input * image_.inputs;
    Patch patch(image_, block.first + begin);
    for (int64_t index = begin; index < end; ++index, patch.advance()) {
      const int64_t top = height.source(patch.row.first(), 0);
      const int64_t left = width.source(patch.column.first(), 0);
      if (top >= 0 && left >= 0 && top + 5 * height.dilation < height.input &&
          left + 5 * width.dilation < width.input) {
        const float* corner = image_.pixel(patch.image, top, left);
        read_pixels(block, index,
                    [=](int i, int j) { return corner + i * row_step + j * column_step; });
      } else {
        const std::array<const float*, points> pixels = edge_pixels(patch);
        read_pixels(block, index, [&](int i, int j) { return pixels[i * 6 + j]; });
      }
    }
  }

  // Finishes the strip of a block that starts at channel `output`.
  [[gnu::flatten]] void write(const Block& block, int64_t output, const float* sums) const {
    Patch patch(image_, block.first);
    for (int64_t index = 0; index < block.count; ++index, patch.advance()) {
      write_patch(patch, output, sums + index * strip, block.sum_step());
    }
  }

 private:
  std::array<const float*, points> edge_pixels(const Patch& patch) const {
    std::array<const float*, points> pixels;
    for (int i = 0; i < 6; ++i) {
      const int64_t row = image_.height.source(patch.row.first(), i);
      for (int j = 0; j < 6; ++j) {
        const int64_t column = image_.width.source(patch.column.first(), j);
        const bool inside = image_.height.contains(row) && image_.width.contains(column);
        pixels[i * 6 + j] = inside ? image_.pixel(patch.image, row, column) : zeros_;
      }
    }
    return pixels;
  }

  template <class Pixel>
  void read_pixels(const Block& block, int64_t index, const Pixel& pixel) const {
    const int64_t inputs = image_.inputs;
    const int64_t step = block.input_step();
    const int64_t ahead = max_dim(4 * inputs, least_ahead);
    for (int64_t channel = 0; channel < inputs; channel += Floats::size) {
      const int64_t lanes = std::min<int64_t>(Floats::size, inputs - channel);
      float* to = block.input(channel) + index * chunk;
      const auto load = [&](int row, int column) {
        if (column >= 2) prefetch(pixel(row, column), channel + ahead);
        return Floats::load(pixel(row, column) + channel, lanes);
      };
      const auto store = [&](int row, int column, Floats value) {
        value.store(to + (row * 6 + column) * step);
      };
      transform_square<6, 6, transform_input>(load, store);
    }
  }

  // How many of a patch's four results along an axis exist.
  static int64_t extent(const ConvAxis& axis, const Position& position) {
    const int64_t room = axis.output - position.first();
    return room > 3 * axis.dilation ? 4 : ceil_div(max_dim(room, 0), axis.dilation);
  }

  // The transforms mix all 36 inputs into all 16 results, so a NaN, an infinity or a number that
  // drowns the others would reach results that do not depend on it. Every input shows in one of the
  // corners, and every weight in the point beside the first.
  template <class Load>
  static bool is_moderate(const Load& load) {
    Floats squares = load(1, 1) * load(1, 1);
    for (const Floats corner : {load(0, 0), load(0, 5), load(5, 0), load(5, 5)}) {
      squares = multiply_add(corner, corner, squares);
    }
    return !simd::any(!(squares < 1e30F));
  }

  // Finishes a vector of channels of a patch, up to the activation, by plain sums.
  [[gnu::cold, gnu::noinline]] void write_directly(Patch patch, int64_t output,
                                                   int64_t lanes) const {
    const std::array<const float*, points> pixels = edge_pixels(patch);
    const int64_t inputs = image_.inputs;
    const float* filter = weights_.from(0, output).data;
    for (int64_t row = 0; row < extent(image_.height, patch.row); ++row) {
      Line<4> sums{0.0F, 0.0F, 0.0F, 0.0F};
      for (int64_t tap = 0; tap < 9; ++tap) {
        const float* const* from = &pixels[static_cast<size_t>((row + tap / 3) * 6 + tap % 3)];
        for (int64_t k = 0; k < inputs; ++k) {
          const Floats weight = Floats::load(filter + (tap * inputs + k) * panel_width);
#pragma GCC unroll 4
          for (int column = 0; column < 4; ++column) {
            sums[column] = multiply_add(from[column][k], weight, sums[column]);
          }
        }
      }
      for (int64_t column = 0; column < extent(image_.width, patch.column); ++column) {
        const int64_t offset =
            image_.result_offset(patch.image, patch.row.first() + row * image_.height.dilation,
                                 patch.column.first() + column * image_.width.dilation);
        epilogue_.store(sums[column] + epilogue_.load_bias(output, lanes), offset + output, lanes);
      }
    }
  }

  void write_patch(const Patch& patch, int64_t output, const float* sums, int64_t step) const {
    const Epilogue epilogue = epilogue_;
    const int64_t rows = extent(image_.height, patch.row);
    const int64_t columns = extent(image_.width, patch.column);
    const int64_t corner =
        image_.result_offset(patch.image, patch.row.first(), patch.column.first()) + output;
    const int64_t row_step = image_.result_offset(0, image_.height.dilation, 0);
    const int64_t column_step = image_.result_offset(0, 0, image_.width.dilation);
    const int64_t channels = std::min(strip, image_.outputs - output);
    const int64_t ahead = max_dim(4 * column_step, least_ahead);
    for (int64_t j = 0; j < channels; j += Floats::size) {
      const int64_t lanes = std::min<int64_t>(Floats::size, channels - j);
      const Floats bias = epilogue.load_bias(output + j, lanes);
      const auto load = [&](int row, int column) {
        return Floats::load(sums + (row * 6 + column) * step + j);
      };
      const auto store = [&](int row, int column, Floats value) {
        if (row >= rows || column >= columns) return;
        const int64_t offset = corner + row * row_step + column * column_step + j;
        prefetch(epilogue.y, offset + ahead);
        epilogue.store(value + bias, offset, lanes);
      };
      if (is_moderate(load)) [[likely]] {
        transform_square<6, 4, transform_output>(load, store);
      } else {
        write_directly(patch, output + j, lanes);
      }
    }
    for (int64_t row = 0; epilogue.activation && columns > 0 && row < rows; ++row) {
      epilogue.activation(epilogue.y + corner + row * row_step, columns, channels, column_step,
                          output);
    }
  }

  static constexpr int64_t least_ahead = 256;

  const ConvImage& image_;
  Panels weights_;
  const Epilogue& epilogue_;
  const float* zeros_;
};

}  // namespace
}  // namespace winograd

ONNXCONV_SHARED bool winograd_is_faster(const ConvImage& image) {
  const auto suits = [](const ConvAxis& axis) { return axis.kernel == 3 && axis.stride == 1; };
  if (!suits(image.height) || !suits(image.width) || image.inputs < 8 || image.outputs < 3)
    return false;
  // In multiply-adds for each pair of an input and an output channel.
  const auto patches = static_cast<double>(winograd::patch_count(image));
  const double transforms =
      250.0 / static_cast<double>(image.inputs) + 250.0 / static_cast<double>(image.outputs);
  const double cost = patches * (winograd::points + 3 + transforms) + 160;
  return cost < 9.0 * static_cast<double>(image.result_pixels());
}

ONNXCONV_SHARED void convolve_by_winograd(Context& ctx, const ConvImage& image,
                                          const Panels& weights, const Epilogue& epilogue) {
  using namespace winograd;
  const int64_t threads = ctx.threads();
  const int64_t patches = patch_count(image);
  const int64_t strips = ceil_div(image.outputs, strip);
  const Filters filters(ctx, weights, image.inputs, image.outputs, patches);
  // Threads take whole blocks if there are enough, and otherwise share the strips of each.
  int64_t blocks = ceil_div(patches, filters.block_size());
  const bool shared = blocks < threads;
  if (!shared) blocks = std::min(ceil_div(blocks, threads) * threads, patches);

  const Block largest{.count = ceil_div(patches, blocks)};
  const int64_t input_room = ceil_div(image.inputs, chunk) * points * largest.input_step();
  const int64_t sum_room = points * largest.sum_step();
  const Tensor<float> inputs = ctx.allocate<float>({shared ? 1 : threads, input_room});
  const Tensor<float> sums = ctx.allocate<float>({threads, sum_room});
  const Tensor<float> zeros = ctx.filled<float>({image.inputs}, 0);
  const Patches mover(image, weights, epilogue, zeros.data());

  const auto block_at = [&](int64_t index, int thread) {
    const int64_t first = patches * index / blocks;
    const int64_t count = patches * (index + 1) / blocks - first;
    return Block{first, count, inputs.data() + thread * input_room};
  };
  const auto compute = [&](const Block& block, int64_t begin, int64_t end, int thread) {
    float* own_sums = sums.data() + thread * sum_room;
    for (int64_t output = begin * strip; output < end * strip; output += strip) {
      filters.multiply(block, output, own_sums, thread);
      mover.write(block, output, own_sums);
    }
  };
  const double strip_cost = points * product_cost(largest.count, strip, image.inputs);
  if (shared) {
    for (int64_t index = 0; index < blocks; ++index) {
      const Block block = block_at(index, 0);
      ctx.parallel_for(block.count, 3.0 * static_cast<double>(image.inputs),
                       [&](int64_t begin, int64_t end) { mover.read(block, begin, end); });
      ctx.parallel_for(strips, strip_cost, [&](int64_t begin, int64_t end, int thread) {
        compute(block, begin, end, thread);
      });
    }
    return;
  }
  ctx.parallel_for(blocks, strip_cost * static_cast<double>(strips),
                   [&](int64_t begin, int64_t end, int thread) {
                     for (int64_t index = begin; index < end; ++index) {
                       const Block block = block_at(index, thread);
                       mover.read(block, 0, block.count);
                       compute(block, 0, strips, thread);
                     }
                   });
}

}  // namespace onnxconv
