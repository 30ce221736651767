// Elementwise functions from 8 bits to 8 bits, whose floats never leave the registers.
#pragma once

#include <bit>
#include <cstdint>

#include "onnxconv/kernels/quantized_tensor.hpp"
#include "onnxconv/runtime/elementwise.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv {
namespace detail {

// With the bits of 2^23 above it, a code is a float that is so much larger.
struct CodeReader {
  explicit CodeReader(const QuantizedInput& x)
      : data(x.bytes.data()),
        bits(std::bit_cast<int32_t>(0x1p23F) | x.flip),
        zero(0x1p23F + static_cast<float>(x.zero_point)),
        scale(x.scale) {}

  simd::Floats load(int64_t offset, int64_t lanes) const {
    return (std::bit_cast<simd::Floats>(simd::widen(data + offset, lanes) ^ bits) - zero) * scale;
  }

  const uint8_t* data;
  int32_t bits;
  float zero;
  float scale;
};

template <class Result, class Numbers>
Tensor<Result> write_codes(Context& ctx, const Shape& shape, Quantization output, Numbers numbers) {
  constexpr int64_t piece = 1024;
  constexpr int64_t size = simd::Floats::size;
  Tensor<Result> result = ctx.allocate<Result>(shape);
  ctx.parallel_for(ceil_div(result.size(), piece), 100,
                   [&](int64_t begin, int64_t end) __attribute__((flatten)) {
                     // These copies stay in registers.
                     const auto writer = CodeWriter::of<Result>(output.zero_point);
                     const auto steps = [=](int64_t i, int64_t lanes) {
                       return numbers(i, lanes) / output.scale;
                     };
                     auto* const to = reinterpret_cast<uint8_t*>(result.data());
                     const int64_t last = min_dim(end * piece, result.size());
                     int64_t i = begin * piece;
                     for (; i + 2 * size <= last; i += 2 * size) {
                       writer.store(steps(i, size), steps(i + size, size), to + i);
                     }
                     for (; i < last; i += size) {
                       writer.store(steps(i, min_dim(size, last - i)), to + i,
                                    min_dim(size, last - i));
                     }
                   });
  return result;
}

inline Tensor<float> dequantized(Context& ctx, const QuantizedInput& x) {
  Tensor<float> result = ctx.allocate<float>(x.bytes.shape());
  ctx.parallel_for(result.size(), 0.1, [&](int64_t begin, int64_t end) {
    const CodeReader reader(x);
    simd::sweep<float>(begin, end, [&, to = result.data()](auto at) {
      at.store(to, reader.load(at.offset, at.lanes()));
    });
  });
  return result;
}

}  // namespace detail

/// Dequantizes x, applies a function as `elementwise` does, and quantizes what it gives.
template <class Result, class Function>
Tensor<Result> quantized_elementwise(Context& ctx, Function /*function*/, const QuantizedInput& x,
                                     Quantization output) {
  return detail::write_codes<Result>(ctx, x.bytes.shape(), output,
                                     [reader = detail::CodeReader(x)](int64_t i, int64_t lanes) {
                                       return simd::Floats(Function{}(reader.load(i, lanes)));
                                     });
}

/// The same for two operands, which broadcast.
template <class Result, class Function>
Tensor<Result> quantized_elementwise(Context& ctx, Function function, const QuantizedInput& a,
                                     const QuantizedInput& b, Quantization output) {
  using detail::CodeReader;
  if (a.bytes.shape() == b.bytes.shape()) {
    return detail::write_codes<Result>(
        ctx, a.bytes.shape(), output,
        [left = CodeReader(a), right = CodeReader(b)](int64_t i, int64_t lanes) {
          return simd::Floats(Function{}(left.load(i, lanes), right.load(i, lanes)));
        });
  }
  const Tensor<float> y =
      elementwise(ctx, function, detail::dequantized(ctx, a), detail::dequantized(ctx, b));
  return detail::write_codes<Result>(
      ctx, y.shape(), output,
      [from = y.data()](int64_t i, int64_t lanes) { return simd::Floats::load(from + i, lanes); });
}

}  // namespace onnxconv
