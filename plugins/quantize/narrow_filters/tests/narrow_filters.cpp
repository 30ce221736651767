#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Filters of 8 bits are packed narrow, and take over a batch norm") {
  Model(21, R"(g (float[n, 96, h, w] x, int8[83, 96, 3, 3] a, float[83] sa, float[83] gain,
                  float[83] shift, float[83] variance, uint8[64, 48, 1, 3] b, float[64] sb,
                  uint8[64] zb, uint8[40, 96, 1, 1] c) => (float[] y, float[] grouped, float[] one)
               <float sc = {0.03}> {
                 wa = DequantizeLinear<axis = 0>(a, sa)
                 sums = Conv<pads = [1, 1, 1, 1]>(x, wa)
                 y = BatchNormalization(sums, gain, shift, shift, variance)
                 wb = DequantizeLinear<axis = 0>(b, sb, zb)
                 grouped = Conv<group = 2>(x, wb)
                 wc = DequantizeLinear(c, sc)
                 one = Conv(x, wc)
               })")
      .with_weights({"a = int8[83, 96, 3, 3] in [-128, 127]", "sa = float[83]", "gain = float[83]",
                     "shift = float[83]", "variance = float[83] in [0.5, 2]",
                     "b = uint8[64, 48, 1, 3] in [0, 255]", "sb = float[64]",
                     "zb = uint8[64] in [0, 255]", "c = uint8[40, 96, 1, 1] in [0, 255]"})
      .also_without_rewrites()
      .emits("widen_filters(")
      .omits("dequantize(")
      .omits("batch_norm")
      .given({"float[2, 96, 9, 8]"})
      .matches_reference();
}

TEST_CASE("Filters of 4 bits have blocks along their inputs, of any number") {
  Model(21, R"(g (float[n, 45, h, w] x, uint4[21, 45, 2, 3] a, float[21, 2, 2, 3] sa,
                  uint4[21, 2, 2, 3] za, int4[45, 19, 2, 2] b, float[3, 19, 2, 2] sb)
               => (float[] y, float[] up) {
                 wa = DequantizeLinear<axis = 1, block_size = 32>(a, sa, za)
                 y = Conv(x, wa)
                 wb = DequantizeLinear<axis = 0, block_size = 16>(b, sb)
                 up = ConvTranspose<strides = [2, 2]>(x, wb)
               })")
      .with_weights({"a = uint4[21, 45, 2, 3] in [0, 15]", "sa = float[21, 2, 2, 3]",
                     "za = uint4[21, 2, 2, 3] in [0, 15]", "b = int4[45, 19, 2, 2] in [-8, 7]",
                     "sb = float[3, 19, 2, 2]"})
      .emits(".bits = 4")
      .omits("dequantize(")
      .given({"float[1, 45, 5, 7]"})
      .matches_reference();
}

TEST_CASE("Filters of 16 bits that a Cast widens stay narrow") {
  Model(21, R"(g (float[n, 64, w] x, float16[33, 64, 3] a, bfloat16[33, 64, 3] b, float[33, 1] gain)
               => (float[] y, float[] z) {
                 wa = Cast<to = 1>(a)
                 y = Conv(x, wa)
                 wb = Cast<to = 1>(b)
                 sums = Conv(x, wb)
                 z = Mul(sums, gain)
               })")
      .with_weights({"a = float16[33, 64, 3]", "b = bfloat16[33, 64, 3]", "gain = float[33, 1]"})
      .emits("widen_filters(")
      .omits("cast<float>")
      .given({"float[2, 64, 11]"})
      .matches_reference();
}

TEST_CASE("Other narrow weights are widened once, and their layers stay layers") {
  Model(21,
        R"(g (float[1, 40, h, w] x, float[t, 1, 8] steps, int8[40, 1, 3, 3] a, int8[8, 40, 1, 1] b,
                  float[40] s, int8[1, 24, 8] inner, float[24] r) => (float[] y, float[] z, float[] states) {
                 wa = DequantizeLinear<axis = 0>(a, s)
                 y = Conv<group = 40>(x, wa)
                 by_input = DequantizeLinear<axis = 1>(b, s)
                 z = Conv(x, by_input)
                 gates = DequantizeLinear<axis = 1>(inner, r)
                 states = GRU<hidden_size = 8>(steps, gates, gates)
               })")
      .with_weights({"a = int8[40, 1, 3, 3] in [-128, 127]", "b = int8[8, 40, 1, 1] in [-128, 127]",
                     "s = float[40]", "inner = int8[1, 24, 8] in [-128, 127]",
                     "r = float[24] in [0.001, 0.01]"})
      .emits("depthwise_conv(")
      .emits("conv_channels_last(")
      .omits("widen_filters(")
      .given({"float[1, 40, 6, 5]", "float[4, 1, 8]"})
      .matches_reference();
}
