// Each format is a function that gives element i of a block.
#include "onnxconv/kernels/gguf.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "onnxconv/kernels/gguf_formats.hpp"
#include "onnxconv/kernels/gguf_grids.hpp"

namespace onnxconv {
namespace gguf {
namespace {

constexpr std::array uneven_steps{-127, -104, -83, -65, -49, -35, -22, -10,
                                  1,    13,   25,  38,  53,  69,  89,  113};

int nibble(Block b, int start, int i) { return b.dealt(start, 4, 16, i); }
int five_bits(Block b, int start, int i) {
  return nibble(b, start + 4, i) | b.field(start, 1, i) << 4;
}

float q4_0(Block b, int i) { return times(b.half(0), nibble(b, 2, i) - 8); }
float q4_1(Block b, int i) { return times(b.half(0), nibble(b, 4, i)) + b.half(2); }
float q5_0(Block b, int i) { return times(b.half(0), five_bits(b, 2, i) - 16); }
float q5_1(Block b, int i) { return times(b.half(0), five_bits(b, 4, i)) + b.half(2); }
float q8_0(Block b, int i) { return times(b.half(0), b.signed_byte(2 + i)); }
float q8_1(Block b, int i) { return times(b.half(0), b.signed_byte(4 + i)); }
float q1_0(Block b, int i) { return b.field(2, 1, i) != 0 ? b.half(0) : -b.half(0); }
float q2_0(Block b, int i) { return times(b.half(0), b.field(2, 2, i) - 1); }

// These scale each run of 16 or 32 elements once more.

float q2_k(Block b, int i) {
  const int both = b.bytes[i / 16];
  return times(times(b.half(80), both & 15), b.dealt(16, 2, 32, i)) - times(b.half(82), both >> 4);
}

float q3_k(Block b, int i) {
  const int scale = b.dealt(96, 4, 8, i / 16) | b.dealt(104, 2, 4, i / 16) << 4;
  return times(times(b.half(108), scale - 32),
               (b.dealt(32, 2, 32, i) | b.dealt(0, 1, 32, i) << 2) - 4);
}

// Eight scales and eight minima of 6 bits share 12 bytes.
float with_scale_and_minimum(Block b, int i, int code) {
  const auto factor = [&](int which) {
    const int shared = b.bytes[4 + 4 * which + i / 32 % 4];
    return i < 128 ? shared & 63 : b.field(8 + i / 32, 4, which) | shared >> 6 << 4;
  };
  return times(times(b.half(0), factor(0)), code) - times(b.half(2), factor(1));
}

float q4_k(Block b, int i) { return with_scale_and_minimum(b, i, b.dealt(16, 4, 32, i)); }

float q5_k(Block b, int i) {
  return with_scale_and_minimum(b, i, b.dealt(48, 4, 32, i) | b.dealt(16, 1, 32, i) << 4);
}

float q6_k(Block b, int i) {
  const int code = b.dealt(0, 4, 64, i) | b.dealt(128, 2, 32, i) << 4;
  return times(times(b.half(208), b.signed_byte(192 + i / 16)), code - 32);
}

float q8_k(Block b, int i) {
  return times(std::bit_cast<float>(b.word(0) | uint32_t{b.word(2)} << 16), b.signed_byte(4 + i));
}

float iq4_nl(Block b, int i) { return times(b.half(0), uneven_steps[nibble(b, 2, i)]); }

float iq4_xs(Block b, int i) {
  const int scale = b.field(4, 4, i / 32) | b.field(2, 2, i / 32) << 4;
  return times(times(b.half(0), scale - 32), uneven_steps[nibble(b, 8, i)]);
}

// A byte is a fraction with up to five ternary digits.
float tq1_0(Block b, int i) {
  constexpr std::array powers{1, 3, 9, 27, 81};
  const int start = i < 160 ? 0 : i < 240 ? 32 : 48;
  const int width = i < 160 ? 32 : i < 240 ? 16 : 4;
  const int place = i - 5 * start;
  const int fraction = b.bytes[start + place % width] * powers[place / width] % 256;
  return times(b.half(52), fraction * 3 / 256 - 1);
}

float tq2_0(Block b, int i) { return times(b.half(64), b.dealt(0, 2, 32, i) - 1); }

// Twice the value of a float of 4 bits, whose zero has no sign.
int doubled(int code) {
  return static_cast<int>(2 * Float4E2M1::from_bits(static_cast<uint8_t>(code)));
}

float mxfp4(Block b, int i) {
  return times(std::ldexp(1.0F, b.bytes[0] - 128), doubled(nibble(b, 1, i)));
}

float nvfp4(Block b, int i) {
  // The scale has no sign, and one byte in place of NaN stands for 0.
  const int code = b.bytes[i / 16];
  const float scale = code % 128 != 127 ? Float8E4M3FN::from_bits(static_cast<uint8_t>(code % 128))
                      : code == 127     ? 0.0F
                                        : 480.0F;
  return times(scale / 2, doubled(b.dealt(4, 4, 8, i)));
}

// In the order of `formats`.
constexpr std::array<float (*)(Block, int), formats.size()> decoders{
    q4_0,  q4_1,   q5_0,   q5_1,    q8_0,   q8_1,  q2_k,    q3_k,  q4_k,
    q5_k,  q6_k,   q8_k,   iq2_xxs, iq2_xs, iq2_s, iq3_xxs, iq3_s, iq1_s,
    iq1_m, iq4_nl, iq4_xs, tq1_0,   tq2_0,  mxfp4, nvfp4,   q1_0,  q2_0};

}  // namespace
}  // namespace gguf

ONNXCONV_SHARED Tensor<float> dequantize_gguf(Context& ctx, const View<uint8_t>& bytes,
                                              std::string_view format, const Shape& shape) {
  const auto* const found =
      std::find_if(gguf::formats.begin(), gguf::formats.end(),
                   [&](const gguf::Format& each) { return each.name == format; });
  if (found == gguf::formats.end()) fail("there is no format ", format);
  const int64_t blocks = checked_size(shape) / found->elements;
  if (bytes.size() != blocks * found->bytes || blocks * found->elements != shape.product()) {
    fail(bytes.size(), " bytes of ", format, " do not fill the shape ", shape);
  }
  Tensor<float> y = ctx.allocate<float>(shape);
  const auto decode = gguf::decoders[found - gguf::formats.begin()];
  ctx.parallel_for(blocks, 3.0 * static_cast<double>(found->elements),
                   [&](int64_t begin, int64_t end) {
                     for (int64_t block = begin; block < end; ++block) {
                       for (int i = 0; i < found->elements; ++i) {
                         y[block * found->elements + i] = decode({&bytes[block * found->bytes]}, i);
                       }
                     }
                   });
  return y;
}

}  // namespace onnxconv
