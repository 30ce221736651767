// The sum of two tensors of codes. Two multiply-adds give it but for a small error, which matters
// only next to a half. There it is dequantized, added and divided, so each code is the file's.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "onnxconv/kernels/quantized_elementwise.hpp"

namespace onnxconv {
namespace detail {

template <class Code>
class CodeAdder {
 public:
  static constexpr int64_t group = 4 * simd::Floats::size;

  CodeAdder(const QuantizedInput& a, const QuantizedInput& b, float scale, CodeWriter writer)
      : a_(a), b_(b), scale_(scale), writer_(writer) {
    const double left = static_cast<double>(a.scale) / scale;
    const double right = static_cast<double>(b.scale) / scale;
    // Both ways of rounding together miss the true sum by less, in 65,536ths of a step.
    const double margin = std::ceil((5 * 255 * (left + right) + 1280) / 256) + 1;
    const double start = writer.zero_point + writer.flip + 0.5 - (a.zero_point - a.flip) * left -
                         (b.zero_point - b.flip) * right;
    left_ = static_cast<float>(left * 65536);
    right_ = static_cast<float>(right * 65536);
    start_ = static_cast<float>(start * 65536 + margin);
    doubtful_ = static_cast<float>(2 * margin);
  }

  /// Writes the sums from `i` up to `end`.
  [[gnu::flatten, gnu::noinline]] static void add(const CodeAdder adder, int64_t i, int64_t end,
                                                  uint8_t* to) {
    for (; i + group <= end; i += group) {
      if (!adder.add_quickly(i, to)) adder.add_literally(i, i + group, to);
    }
    adder.add_literally(i, end, to);
  }

 private:
  static constexpr int64_t size = simd::Floats::size;

  // The high half of each fixed-point sum is its code, unless the low half is small.
  bool add_quickly(int64_t i, uint8_t* to) const {
    const auto load = [](const uint8_t* from) {
      return simd::to_floats(simd::Instructions::widen(reinterpret_cast<const Code*>(from)));
    };
    std::array<simd::Int32s, 4> codes;
    simd::UInt16s least{};
    simd::unrolled<4>([&](int v) {
      const simd::Floats part = multiply_add(load(b_.data + i + v * size), right_, start_);
      const auto sums = simd::to_integers(multiply_add(load(a_.data + i + v * size), left_, part));
      const auto halves = std::bit_cast<simd::UInt16s>(sums);
      least = v == 0 ? halves : halves < least ? halves : least;
      codes[v] = sums >> 16;
    });
    simd::Instructions::store_saturated(codes, writer_.flip, to + i);
    return !any(simd::to_floats(std::bit_cast<simd::Int32s>(least) & 0xffff) <= doubtful_);
  }

  void add_literally(int64_t i, int64_t end, uint8_t* to) const {
    simd::sweep<float>(i, end, [&](auto at) {
      const simd::Floats sum = a_.load(at.offset, at.lanes()) + b_.load(at.offset, at.lanes());
      writer_.store(sum / scale_, to + at.offset, at.lanes());
    });
  }

  CodeReader a_;
  CodeReader b_;
  float scale_;
  CodeWriter writer_;
  float left_;
  float right_;
  float start_;
  float doubtful_;
};

}  // namespace detail

// onnxconv-names: quantized_add(left, right, output) -> sum
/// What quantized_elementwise gives for a sum.
template <class Result>
Tensor<Result> quantized_add(Context& ctx, const QuantizedInput& a, const QuantizedInput& b,
                             Quantization output) {
  // Other scales could overflow the fixed point, or the floats on the literal way.
  const auto suits = [&](float scale) {
    return scale > 1e-30F && scale < 1e30F && scale <= 32 * output.scale;
  };
  if (a.bytes.shape() != b.bytes.shape() || a.flip != b.flip || !suits(a.scale) ||
      !suits(b.scale) || !suits(output.scale)) {
    const auto sum = [](auto x, auto y) { return x + y; };
    return quantized_elementwise<Result>(ctx, sum, a, b, output);
  }
  Tensor<Result> result = ctx.allocate<Result>(a.bytes.shape());
  const auto sum_as = [&]<class Code>(Code) {
    constexpr int64_t piece = 1024;
    const detail::CodeAdder<Code> adder(a, b, output.scale,
                                        CodeWriter::of<Result>(output.zero_point));
    ctx.parallel_for(ceil_div(result.size(), piece), 100, [&](int64_t begin, int64_t end) {
      detail::CodeAdder<Code>::add(adder, begin * piece, min_dim(end * piece, result.size()),
                                   reinterpret_cast<uint8_t*>(result.data()));
    });
  };
  a.flip != 0 ? sum_as(int8_t{}) : sum_as(uint8_t{});
  return result;
}

}  // namespace onnxconv
