// Elementwise functions from 8 bits to 8 bits, whose floats never leave the registers.
#pragma once

#include <cstdint>

#include "onnxconv/kernels/quantized_tensor.hpp"
#include "onnxconv/runtime/elementwise.hpp"

namespace onnxconv {
namespace detail {

struct CodeReader {
  explicit CodeReader(const QuantizedInput& x)
      : data(x.bytes.data()), flip(x.flip), zero_point(x.zero_point), scale(x.scale) {}

  simd::Floats load(int64_t offset, int64_t lanes) const {
    return simd::to_floats((simd::widen(data + offset, lanes) ^ flip) - zero_point) * scale;
  }

  const uint8_t* data;
  int32_t flip;
  int32_t zero_point;
  float scale;
};

// Calls `body(offset, lanes)` for each vector. The copy of the body stays in registers.
template <class Body>
void for_each_vector(Context& ctx, int64_t count, const Body& body) {
  constexpr int64_t piece = 1024;
  ctx.parallel_for(ceil_div(count, piece), 100, [&](int64_t begin, int64_t end) {
    const Body local = body;
    const int64_t last = min_dim(end * piece, count);
    int64_t i = begin * piece;
    for (; i + simd::Floats::size <= last; i += simd::Floats::size) {
      local(i, simd::Floats::size);
    }
    if (i < last) local(i, last - i);
  });
}

template <class Result, class Numbers>
[[gnu::flatten]] Tensor<Result> write_codes(Context& ctx, const Shape& shape, Quantization output,
                                            Numbers numbers) {
  Tensor<Result> result = ctx.allocate<Result>(shape);
  const auto writer = CodeWriter::of<Result>(output.zero_point);
  for_each_vector(ctx, result.size(), [=, to = result.data()](int64_t i, int64_t lanes) {
    writer.store(numbers(i, lanes) / output.scale, to + i, lanes);
  });
  return result;
}

inline Tensor<float> dequantized(Context& ctx, const QuantizedInput& x) {
  Tensor<float> result = ctx.allocate<float>(x.bytes.shape());
  for_each_vector(ctx, result.size(),
                  [reader = CodeReader(x), to = result.data()](int64_t i, int64_t lanes) {
                    reader.load(i, lanes).store(to + i, lanes);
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
