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

struct Patch {
  Patch(const ConvImage& of, int64_t index) {
    const auto next = [&index](const ConvAxis& axis) {
      const int64_t i = index % patches_along(axis);
      index /= patches_along(axis);
      return i / axis.dilation * 4 * axis.dilation + i % axis.dilation;
    };
    column = next(of.width);
    row = next(of.height);
    image = index;
  }

  int64_t image;
  int64_t row;
  int64_t column;
};

// Moves patches between the tensors and the 36 points. Each also asks the cache for the pixels of
// its neighbour, whose six rows are more streams than processors follow by themselves.
class Patches {
 public:
  Patches(const ConvImage& image, const Epilogue& epilogue, const float* zeros)
      : image_(image), epilogue_(epilogue), zeros_(zeros) {}

  [[gnu::flatten]] void transform_inputs(const Block& block, int64_t index) const {
    const Patch patch(image_, block.first + index);
    std::array<const float*, points> pixels;
    for (int i = 0; i < points; ++i) {
      const int64_t row = image_.height.source(patch.row, i / 6);
      const int64_t column = image_.width.source(patch.column, i % 6);
      const bool inside = image_.height.contains(row) && image_.width.contains(column);
      pixels[i] = inside ? image_.pixel(patch.image, row, column) : zeros_;
    }
    const int64_t step = block.input_step();
    const int64_t ahead = 4 * image_.inputs;
    for (int64_t channel = 0; channel < image_.inputs; channel += Floats::size) {
      const int64_t lanes = std::min<int64_t>(Floats::size, image_.inputs - channel);
      float* to = block.input(channel) + index * chunk;
      transform_square<6, 6, transform_input>(
          [&](int row, int column) {
            const float* from = pixels[row * 6 + column] + channel;
            if (column >= 2) prefetch(from, ahead);
            return Floats::load(from, lanes);
          },
          [&](int, int, Floats value) { value.store(std::exchange(to, to + step)); });
    }
  }

  [[gnu::flatten]] void transform_sums(const Block& block, int64_t index, int64_t output,
                                       const float* sums) const {
    const Patch patch(image_, block.first + index);
    const Epilogue epilogue = epilogue_;
    const ConvAxis& height = image_.height;
    const ConvAxis& width = image_.width;
    const int64_t rows = ceil_div(max_dim(height.output - patch.row, 0), height.dilation);
    const int64_t columns = ceil_div(max_dim(width.output - patch.column, 0), width.dilation);
    const int64_t corner = image_.result_offset(patch.image, patch.row, patch.column) + output;
    const int64_t row_step = image_.result_offset(0, height.dilation, 0);
    const int64_t column_step = image_.result_offset(0, 0, width.dilation);
    const int64_t channels = std::min(strip, image_.outputs - output);
    const int64_t step = block.sum_step();
    const int64_t ahead = 4 * column_step;
    for (int64_t j = 0; j < channels; j += Floats::size) {
      const int64_t lanes = std::min<int64_t>(Floats::size, channels - j);
      const Floats bias = epilogue.load_bias(output + j, lanes);
      transform_square<6, 4, transform_output>(
          [&](int row, int column) { return Floats::load(sums + (row * 6 + column) * step + j); },
          [&](int row, int column, Floats value) {
            if (row >= rows || column >= columns) return;
            const int64_t offset = corner + row * row_step + column * column_step + j;
            prefetch(epilogue.y, offset + ahead);
            epilogue.store(value + bias, offset, lanes);
          });
    }
    for (int64_t row = 0; epilogue.activation && columns > 0 && row < min_dim(rows, 4); ++row) {
      float* y = epilogue.y + corner + row * row_step;
      epilogue.activation(y, min_dim(columns, 4), channels, column_step);
    }
  }

 private:
  const ConvImage& image_;
  const Epilogue& epilogue_;
  const float* zeros_;
};

}  // namespace
}  // namespace winograd

bool winograd_is_faster(const ConvImage& image) {
  const auto suits = [](const ConvAxis& axis) { return axis.kernel == 3 && axis.stride == 1; };
  if (!suits(image.height) || !suits(image.width) || image.inputs < 8) return false;
  // In multiply-adds for each pair of an input and an output channel.
  const auto patches = static_cast<double>(winograd::patch_count(image));
  const double transforms =
      250.0 / static_cast<double>(image.inputs) + 250.0 / static_cast<double>(image.outputs);
  const double cost = patches * (winograd::points + 3 + transforms) + 160;
  return cost < 9.0 * static_cast<double>(image.result_pixels());
}

void convolve_by_winograd(Context& ctx, const ConvImage& image, const float* weights,
                          const Epilogue& epilogue) {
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
  const Patches mover(image, epilogue, zeros.data());

  const auto block_at = [&](int64_t index, int thread) {
    const int64_t first = patches * index / blocks;
    const int64_t count = patches * (index + 1) / blocks - first;
    return Block{first, count, inputs.data() + thread * input_room};
  };
  const auto transform = [&](const Block& block, int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      mover.transform_inputs(block, index);
    }
  };
  const auto compute = [&](const Block& block, int64_t begin, int64_t end, int thread) {
    float* own_sums = sums.data() + thread * sum_room;
    for (int64_t output = begin * strip; output < end * strip; output += strip) {
      filters.multiply(block, output, own_sums, thread);
      for (int64_t index = 0; index < block.count; ++index) {
        mover.transform_sums(block, index, output, own_sums + index * strip);
      }
    }
  };
  const double strip_cost = points * product_cost(largest.count, strip, image.inputs);
  if (shared) {
    for (int64_t index = 0; index < blocks; ++index) {
      const Block block = block_at(index, 0);
      ctx.parallel_for(block.count, 3.0 * static_cast<double>(image.inputs),
                       [&](int64_t begin, int64_t end) { transform(block, begin, end); });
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
                       transform(block, 0, block.count);
                       compute(block, 0, strips, thread);
                     }
                   });
}

}  // namespace onnxconv
