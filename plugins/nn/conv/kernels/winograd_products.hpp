// The middle of a Winograd convolution: transformed inputs times transformed filters.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/matrix_tile.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv::winograd {

inline constexpr int64_t points = 36;
/// The numbers of input and of output channels that are worked on together.
inline constexpr int64_t chunk = 64;
inline constexpr int64_t strip = 2 * simd::Floats::size;
/// Keeps the points of one transform from competing for one set of the cache.
inline constexpr int64_t stagger = 16;

/// Neighbouring patches. Their transformed inputs are [inputs / chunk][points][count][chunk], and
/// their sums for one strip of outputs are [points][count][strip].
struct Block {
  int64_t first = 0;
  int64_t count = 0;
  float* inputs = nullptr;

  int64_t input_step() const { return count * chunk + stagger; }
  int64_t sum_step() const { return count * strip + stagger; }
  float* input(int64_t channel) const {
    return inputs + channel / chunk * points * input_step() + channel % chunk;
  }
};

/// A layer's filters. Transformed, they are four times as large, and reading that from memory takes
/// longer than deriving it. So each call derives them, in the way that suits its number of patches.
class Filters {
 public:
  /// The weights have a depth of [3][3][inputs].
  Filters(Context& ctx, const Panels& weights, int64_t inputs, int64_t outputs, int64_t patches);

  /// The most patches that a block should have.
  int64_t block_size() const;

  /// Writes a block's sums for the strip that starts at channel `output`.
  void multiply(const Block& block, int64_t output, float* sums, int thread) const;

 private:
  enum class Place : uint8_t { registers, thread_buffer, shared_table };

  const float* taps(int64_t output, int64_t input) const;
  float* table_row(int64_t output, int64_t input, int row) const;
  Lookahead next_chunk(int64_t output, int64_t input, int64_t point) const;
  void transform_row(int64_t output, int64_t input, int row, float* to) const;
  void multiply_from_registers(const Block& block, int64_t output, float* sums) const;
  void multiply_row(const Block& block, int64_t output, int64_t input, int row,
                    const float* filters, float* sums) const;

  Panels weights_;
  int64_t inputs_;
  int64_t outputs_;
  Place place_ = Place::thread_buffer;
  Tensor<float> transformed_;
};

}  // namespace onnxconv::winograd
