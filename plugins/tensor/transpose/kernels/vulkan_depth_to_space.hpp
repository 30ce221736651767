// Trades the channels of an image for square blocks of pixels, and back.
#pragma once

#include "onnxconv/kernels/depth_to_space.hpp"
#include "onnxconv/kernels/vulkan_transpose.hpp"

namespace onnxconv::vulkan {

template <class T>
View<T> depth_to_space(Context& ctx, View<T> input, DepthToSpaceOptions options) {
  const int64_t block = options.block;
  if (input.rank() != 4 || block < 1 || input.dim(1) % (block * block) != 0) {
    fail("cannot spread the channels of ", input.shape(), " over blocks of ", block);
  }
  const int64_t batch = input.dim(0);
  const int64_t channels = input.dim(1) / (block * block);
  const int64_t height = input.dim(2);
  const int64_t width = input.dim(3);
  const View<T> spread =
      options.blocks_together
          ? transpose(ctx, input.reshaped({batch, channels, block, block, height, width}),
                      {0, 1, 4, 2, 5, 3})
          : transpose(ctx, input.reshaped({batch, block, block, channels, height, width}),
                      {0, 3, 4, 1, 5, 2});
  return spread.reshaped({batch, channels, height * block, width * block});
}

template <class T>
View<T> space_to_depth(Context& ctx, View<T> input, DepthToSpaceOptions options) {
  const int64_t block = options.block;
  if (input.rank() != 4 || block < 1 || input.dim(2) % block != 0 || input.dim(3) % block != 0) {
    fail("cannot cut ", input.shape(), " into blocks of ", block);
  }
  const int64_t batch = input.dim(0);
  const int64_t channels = input.dim(1);
  const int64_t height = input.dim(2) / block;
  const int64_t width = input.dim(3) / block;
  const View<T> blocks = input.reshaped({batch, channels, height, block, width, block});
  return transpose(ctx, blocks,
                   options.blocks_together ? Ints{0, 1, 3, 5, 2, 4} : Ints{0, 3, 5, 1, 2, 4})
      .reshaped({batch, channels * block * block, height, width});
}

}  // namespace onnxconv::vulkan
