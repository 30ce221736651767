#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("MatMulNBits multiplies few and many rows, and takes over what follows it") {
  Model(21, R"(g (float[b, n, 200] x, float[b, n, 83] r, uint8[83, 7, 16] w, float[83, 7] s,
                  uint8[83, 4] z, float[83] t, uint8[16, 2, 128] w8, float[32] s8, float[16] t8,
                  uint8[5, 13, 8] w4, float[65] s4, float[65] z4, uint8[40, 4, 16] w2, float[160] s2)
               => (float[] y, float[] y8, float[] y4, float[] y2) {
                 p = com.microsoft.MatMulNBits<K = 200, N = 83, bits = 4, block_size = 32>(x, w, s, z)
                 shifted = Add(p, t)
                 sum = Add(r, shifted)
                 y = Relu(sum)
                 y8 = com.microsoft.MatMulNBits<K = 200, N = 16, bits = 8, block_size = 128>(x, w8, s8, "", "", t8)
                 y4 = com.microsoft.MatMulNBits<K = 200, N = 5, bits = 4, block_size = 16>(x, w4, s4, z4)
                 y2 = com.microsoft.MatMulNBits<K = 200, N = 40, bits = 2, block_size = 64>(x, w2, s2)
               })")
      .with_weights({"w = uint8[83, 7, 16] in [0, 255]", "s = float[83, 7]",
                     "z = uint8[83, 4] in [0, 255]", "t = float[83]",
                     "w8 = uint8[16, 2, 128] in [0, 255]", "s8 = float[32]", "t8 = float[16]",
                     "w4 = uint8[5, 13, 8] in [0, 255]", "s4 = float[65]", "z4 = float[65]",
                     "w2 = uint8[40, 4, 16] in [0, 255]", "s2 = float[160]"})
      .also_without_rewrites()
      .emits(".residual =")
      .omits("matmul_nbits")
      .omits("add(ctx")
      .given({"float[1, 1, 200]", "float[1, 1, 83]"})
      .matches_reference()
      .given({"float[1, 3, 200]", "float[1, 3, 83]"})
      .matches_reference()
      .given({"float[2, 55, 200]", "float[2, 55, 83]"})
      .matches_reference()
      .given({"float[2, 0, 200] {}", "float[2, 0, 83] {}"})
      .gives(
          {"float[2, 0, 83] {}", "float[2, 0, 16] {}", "float[2, 0, 5] {}", "float[2, 0, 40] {}"});
}

TEST_CASE("At accuracy level 4, MatMulNBits rounds its input as ONNX Runtime does") {
  Model(21, R"(g (float[n, k] x, uint8[83, 7, 16] w, float[83, 7] s, uint8[83, 4] z,
                  uint8[32, 4, 64] w8, float[32, 4] s8) => (float[] y, float[] y8) {
                 y = com.microsoft.MatMulNBits<K = 200, N = 83, bits = 4, block_size = 32, accuracy_level = 4>(x, w, s, z)
                 y8 = com.microsoft.MatMulNBits<K = 200, N = 32, bits = 8, block_size = 64, accuracy_level = 4>(x, w8, s8)
               })")
      .with_weights({"w = uint8[83, 7, 16] in [0, 255]", "s = float[83, 7]",
                     "z = uint8[83, 4] in [0, 255]", "w8 = uint8[32, 4, 64] in [0, 255]",
                     "s8 = float[32, 4]"})
      .emits(".int8 = true")
      .given({"float[1, 200]"})
      .matches_reference()
      .given({"float[6, 200]"})
      .matches_reference()
      .given({"float[103, 200]"})
      .matches_reference()
      .given({"float[1, 199]"})
      .fails("cannot multiply [1, 199]");
}

TEST_CASE("MatMulNBits keeps float16 scales") {
  Model(21, R"(g (float16[n, 64] x, uint8[20, 2, 16] w, float16[20, 2] s, float16[20] t)
               => (float16[] y) {
                 y = com.microsoft.MatMulNBits<K = 64, N = 20, bits = 4, block_size = 32>(x, w, s, "", "", t)
               })")
      .with_weights({"w = uint8[20, 2, 16] in [0, 255]", "s = float16[20, 2]", "t = float16[20]"})
      .also_without_rewrites()
      .emits("block_linear(")
      .given({"float16[1, 64]"})
      .matches_reference()
      .given({"float16[9, 64]"})
      .matches_reference();
}

TEST_CASE("MatMulNBits refuses what does not fit") {
  const auto model = [](const std::string& attributes, const std::string& inputs) {
    return Model(21,
                 "g (float[n, 32] x, uint8[2, 1, 16] w, float[2] s, int32[32] i) => (float[] y) {"
                 "y = com.microsoft.MatMulNBits<K = 32, " +
                     attributes + ">(" + inputs + ") }");
  };
  model("N = 2, block_size = 32, bits = 3", "x, w, s").refused("bits is 3");
  model("N = 2, block_size = 8", "x, w, s").refused("block_size is 8");
  model("N = 3, block_size = 32", "x, w, s").refused("the weights must be 48");
}

TEST_CASE("GatherBlockQuantized widens the rows that it takes") {
  Model(
      21,
      R"(g (int64[a, b] i, uint8[9, 32] t, float[9, 4] s4, uint8[9, 2] z, float[9, 3] s, uint8[9, 48] t8,
                  int4[9, 48] ti, uint4[9, 48] tu, uint4[9, 3] zu, int4[20, 9] tc, float[2, 9] sc)
               => (float[] y, float[] y8, float[] yi, float[] yu, float[] yz, float[] yc) {
                 y = com.microsoft.GatherBlockQuantized<block_size = 16>(t, i, s4, z)
                 y8 = com.microsoft.GatherBlockQuantized<block_size = 16, bits = 8>(t8, i, s)
                 yi = com.microsoft.GatherBlockQuantized<block_size = 16>(ti, i, s)
                 yu = com.microsoft.GatherBlockQuantized<block_size = 16>(tu, i, s)
                 yz = com.microsoft.GatherBlockQuantized<block_size = 16>(tu, i, s, zu)
                 yc = com.microsoft.GatherBlockQuantized<block_size = 16, gather_axis = 1, quantize_axis = 0>(tc, i, sc)
               })")
      .with_weights({"t = uint8[9, 32] in [0, 255]", "s4 = float[9, 4]", "s = float[9, 3]",
                     "z = uint8[9, 2] in [0, 255]", "t8 = uint8[9, 48] in [0, 255]",
                     "ti = int4[9, 48] in [-8, 7]", "tu = uint4[9, 48] in [0, 15]",
                     "zu = uint4[9, 3] in [0, 15]", "tc = int4[20, 9] in [-8, 7]",
                     "sc = float[2, 9]"})
      .also_without_rewrites()
      .given({"int64[2, 5] in [-9, 8]"})
      .matches_reference()
      .given({"int64[1, 1] {9}"})
      .fails("index 9 is out of range");
}

// As ONNX Runtime's quantizer writes them. Its kernel, in 1.26, reads them as one run.
TEST_CASE("Each row's zero points start at a whole byte") {
  Model(21, R"(g (uint8[2, 1] t, int32[1] i, float[2, 1] s, uint8[2, 1] z) => (float[] y) {
                 y = com.microsoft.GatherBlockQuantized<block_size = 16>(t, i, s, z)
               })")
      .given({"uint8[2, 1] {0, 151}", "int32[1] {1}", "float[2, 1] {1, 2}", "uint8[2, 1] {1, 3}"})
      .gives({"float[1, 2] {8, 12}"});
}

TEST_CASE("Dequantized weights stay quantized under a product of floats") {
  Model(21, R"(g (float[n, 70] x, int4[70, 20] a, float[3, 20] sa, uint4[9, 70] b, float[9, 5] sb,
                  uint4[9, 5] zb, float[9] bias, int8[70, 20] c, float[20] sc, int8[20] zc,
                  uint8[70, 3] d) => (float[] ya, float[] yb, float[] yc, float[] yd)
               <float sd = {0.25}> {
                 wa = DequantizeLinear<axis = 0, block_size = 32>(a, sa)
                 ya = MatMul(x, wa)
                 wb = DequantizeLinear<axis = 1, block_size = 16>(b, sb, zb)
                 yb = Gemm<transB = 1>(x, wb, bias)
                 wc = DequantizeLinear(c, sc, zc)
                 yc = MatMul(x, wc)
                 wd = DequantizeLinear(d, sd)
                 yd = MatMul(x, wd)
               })")
      .with_weights({"a = int4[70, 20] in [-8, 7]", "sa = float[3, 20]",
                     "b = uint4[9, 70] in [0, 15]", "sb = float[9, 5]",
                     "zb = uint4[9, 5] in [0, 15]", "bias = float[9]",
                     "c = int8[70, 20] in [-128, 127]", "sc = float[20]",
                     "zc = int8[20] in [-9, 9]", "d = uint8[70, 3] in [0, 255]"})
      .also_without_rewrites()
      .omits("dequantize(")
      .given({"float[1, 70]"})
      .matches_reference()
      .given({"float[7, 70]"})
      .matches_reference();
}

TEST_CASE("Weights that MatMulNBits cannot express are dequantized") {
  Model(21, R"(g (float[n, 32] x, float[32, n] turned, int8[32, 32] w, float[32] s, float[4, 32] s8,
                  float[32, 2] s16, float[32] live, int16[32, 32] wide)
               => (float[] y1, float[] y2, float[] y3, float[] y4, float[] y5, float[] y6, float[] y7) {
                 by_input = DequantizeLinear<axis = 0>(w, s)
                 y1 = MatMul(x, by_input)
                 short_blocks = DequantizeLinear<axis = 0, block_size = 8>(w, s8)
                 y2 = MatMul(x, short_blocks)
                 blocks_of_outputs = DequantizeLinear<axis = 1, block_size = 16>(w, s16)
                 y3 = MatMul(x, blocks_of_outputs)
                 varying = DequantizeLinear(w, live)
                 y4 = MatMul(x, varying)
                 sixteen = DequantizeLinear(wide, s)
                 y5 = MatMul(x, sixteen)
                 plain = DequantizeLinear(w, s)
                 y6 = Gemm<alpha = 0.5>(x, plain)
                 y7 = Gemm<transA = 1>(turned, plain)
               })")
      .with_weights({"w = int8[32, 32] in [-128, 127]", "s = float[32]", "s8 = float[4, 32]",
                     "s16 = float[32, 2]", "wide = int16[32, 32] in [-999, 999]"})
      .omits("block_linear")
      .given({"float[3, 32]", "float[32, 3]", "float[32]"})
      .matches_reference();
}

TEST_CASE("Weights that arrive at run time are not packed ahead") {
  Model(21, R"(g (float[n, 32] x, uint8[2, 1, 16] w, float[2] s) => (float[] y) {
                 y = com.microsoft.MatMulNBits<K = 32, N = 2, bits = 4, block_size = 32>(x, w, s)
               })")
      .emits("matmul_nbits")
      .given({"float[3, 32]", "uint8[2, 1, 16] in [0, 255]", "float[2]"})
      .matches_reference();
}

TEST_CASE("Sizes of blocks that would overflow are refused") {
  Model(21, R"(g (uint8[2, 8] table, int64[1] i, float[2, 0] s) => (float[] y) {
                 y = com.microsoft.GatherBlockQuantized<block_size = 9223372036854775807>(table, i, s)
               })")
      .refused("below 2^30");
  Model(21, R"(g (float[1, k] x, uint8[1] w, float[1] s) => (float[] y) {
                 y = com.microsoft.MatMulNBits<K = 1073741823, N = 1073741823, bits = 8,
                                               block_size = 1073741808>(x, w, s)
               })")
      .refused("too large");
}

TEST_CASE("The C of a Gemm on quantized weights does not stretch the product") {
  Model(21, R"(g (float[n, 32] x, int8[32, 4] w, float[4] s, float[m, 4] c) => (float[] y) {
                 real = DequantizeLinear(w, s)
                 y = Gemm(x, real, c)
               })")
      .with_weights({"w = int8[32, 4] in [-128, 127]", "s = float[4]"})
      .emits("block_linear")
      .given({"float[3, 32]", "float[1, 4]"})
      .matches_reference()
      .given({"float[1, 32]", "float[3, 4]"})
      .fails("the rows of Gemm's C");
}
