#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A device multiplies few and many rows by codes of each width", "[vulkan]") {
  Model(21, R"(g (float[n, k] x, float[n, 83] r, uint8[83, 7, 16] w, float[83, 7] s,
                  uint8[83, 4] z, uint8[16, 1, 128] w8, float[16] s8, float[16] t8,
                  uint8[5, 6, 8] w4, float[30] s4, float[30] z4, uint8[40, 4, 16] w2, float[160] s2)
               => (float[] y, float[] y8, float[] y4, float[] y2, float[] rounded) {
                 p = com.microsoft.MatMulNBits<K = 200, N = 83, bits = 4, block_size = 32>(x, w, s, z)
                 sum = Add(r, p)
                 y = Tanh(sum)
                 y8 = com.microsoft.MatMulNBits<K = 83, N = 16, bits = 8, block_size = 128>(r, w8, s8, "", "", t8)
                 y4 = com.microsoft.MatMulNBits<K = 83, N = 5, bits = 4, block_size = 16>(r, w4, s4, z4)
                 y2 = com.microsoft.MatMulNBits<K = 200, N = 40, bits = 2, block_size = 64>(x, w2, s2)
                 rounded = com.microsoft.MatMulNBits<K = 200, N = 83, bits = 4, block_size = 32, accuracy_level = 4>(x, w, s, z)
               })")
      .with_weights({"w = uint8[83, 7, 16] in [0, 255]", "s = float[83, 7]",
                     "z = uint8[83, 4] in [0, 255]", "w8 = uint8[16, 1, 128] in [0, 255]",
                     "s8 = float[16]", "t8 = float[16]", "w4 = uint8[5, 6, 8] in [0, 255]",
                     "s4 = float[30]", "z4 = float[30]", "w2 = uint8[40, 4, 16] in [0, 255]",
                     "s2 = float[160]"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits("shaders::block_linear_")
      .given({"float[1, 200]", "float[1, 83]"})
      .matches_reference()
      .given({"float[110, 200]", "float[110, 83]"})
      .matches_reference()
      .given({"float[0, 200] {}", "float[0, 83] {}"})
      .gives({"float[0, 83] {}", "float[0, 16] {}", "float[0, 5] {}", "float[0, 40] {}",
              "float[0, 83] {}"})
      .given({"float[1, 199]", "float[1, 83]"})
      .fails("cannot multiply [1, 199]");
}

TEST_CASE("A device looks codes up in a table, and reads float16 scales", "[vulkan]") {
  Model(21, R"(g (float[n, 96] x, float16[n, 64] h, uint8[1776] w, float[111] s,
                  uint8[20, 2, 16] v, float16[20, 2] t) => (float[] nf4, float16[] y) {
                 nf4 = com.microsoft.MatMulBnb4<K = 96, N = 37, block_size = 32, quant_type = 1>(x, w, s)
                 y = com.microsoft.MatMulNBits<K = 64, N = 20, bits = 4, block_size = 32>(h, v, t)
               })")
      .with_weights({"w = uint8[1776] in [0, 255]", "s = float[111]",
                     "v = uint8[20, 2, 16] in [0, 255]", "t = float16[20, 2]"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[3, 96]", "float16[3, 64]"})
      .matches_reference()
      .given({"float[35, 96]", "float16[35, 64]"})
      .matches_reference();
}

TEST_CASE("A device widens the rows that it takes from quantized tables", "[vulkan]") {
  Model(21, R"(g (int64[a, b] i, int32[n] ids, uint8[9, 32] t, float[9, 4] s4, uint8[9, 2] z,
                  uint8[9, 48] t8, float16[9, 3] s8, uint4[1003, 96] w, float[1003, 3] s,
                  uint4[1003, 3] zw) => (float[] y, float16[] y8, float[] rows, float[] logits) {
                 y = com.microsoft.GatherBlockQuantized<block_size = 16>(t, i, s4, z)
                 y8 = com.microsoft.GatherBlockQuantized<block_size = 16, bits = 8>(t8, i, s8)
                 table = DequantizeLinear<axis = 1, block_size = 32>(w, s, zw)
                 rows = Gather(table, ids)
                 logits = Gemm<transB = 1>(rows, table)
               })")
      .with_weights({"t = uint8[9, 32] in [0, 255]", "s4 = float[9, 4]",
                     "z = uint8[9, 2] in [0, 255]", "t8 = uint8[9, 48] in [0, 255]",
                     "s8 = float16[9, 3]", "w = uint4[1003, 96] in [0, 15]", "s = float[1003, 3]",
                     "zw = uint4[1003, 3] in [0, 15]"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits("gather_packed_blocks(")
      .given({"int64[2, 5] in [-9, 8]", "int32[4] {0, 17, 1002, -1003}"})
      .matches_reference()
      .given({"int64[1, 1] {9}", "int32[1] {0}"})
      .fails("index 9 is out of range")
      .given({"int64[1, 1] {0}", "int32[1] {-1004}"})
      .fails("index -1004 is out of range");
}
