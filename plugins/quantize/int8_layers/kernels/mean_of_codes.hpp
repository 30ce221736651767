// GlobalAveragePool of 8-bit codes, which are summed as they are.
#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxconv/kernels/quantized_tensor.hpp"

namespace onnxconv {

/// x is [batch, channels, spatial...].
inline Tensor<float> mean_of_codes(Context& ctx, const QuantizedInput& x) {
  // Sums of so many codes fit in 32 bits.
  constexpr int64_t piece = 1 << 23;
  constexpr auto step = static_cast<int64_t>(sizeof(simd::Int32s));
  Shape shape = x.bytes.shape();
  const int64_t count = shape.product(2);
  std::fill(shape.begin() + 2, shape.end(), 1);
  Tensor<float> means = ctx.allocate<float>(shape);
  ctx.parallel_for(
      means.size(), 0.03 * static_cast<double>(count), [&](int64_t begin, int64_t end) {
        using simd::Instructions;
        const auto ones = Instructions::signed_quads(simd::Int32s{} + 0x01010101);
        const auto flips = static_cast<int32_t>(x.flip * 0x01010101U);
        for (int64_t plane = begin; plane < end; ++plane) {
          const uint8_t* const codes = x.bytes.data() + plane * count;
          int64_t sum = -count * x.zero_point;
          int64_t i = 0;
          while (i + step <= count) {
            simd::Int32s sums{};
            for (const int64_t last = min_dim(i + piece, count); i + step <= last; i += step) {
              const auto quads =
                  Instructions::unsigned_quads<8>(simd::load_words(codes + i) ^ flips);
              sums = Instructions::add_dots(sums, quads, ones);
            }
            simd::unrolled<simd::Floats::size>([&](int lane) { sum += sums[lane]; });
          }
          for (; i < count; ++i) {
            sum += codes[i] ^ x.flip;
          }
          means[plane] = static_cast<float>(sum) / static_cast<float>(count) * x.scale;
        }
      });
  return means;
}

}  // namespace onnxconv
