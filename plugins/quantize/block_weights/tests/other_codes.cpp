#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("MatMulBnb4 keeps its codes, also where blocks cross rows") {
  Model(21, R"(g (float[b, n, 96] x, uint8[1776] w, float[56] s, float[111] fine)
               => (float[] nf4, float[] fp4) {
                 nf4 = com.microsoft.MatMulBnb4<K = 96, N = 37, block_size = 64, quant_type = 1>(x, w, s)
                 fp4 = com.microsoft.MatMulBnb4<K = 96, N = 37, block_size = 32, quant_type = 0>(x, w, fine)
               })")
      .with_weights({"w = uint8[1776] in [0, 255]", "s = float[56]", "fine = float[111]"})
      .also_without_rewrites()
      .omits("gather(")
      .given({"float[1, 1, 96]"})
      .matches_reference()
      .given({"float[2, 35, 96]"})
      .matches_reference();
}

TEST_CASE("MatMulBnb4 takes rows of any length, and weights at run time") {
  Model(21, R"(g (float[n, 7] x, uint8[18] w, float[3] s) => (float[] y) {
                 y = com.microsoft.MatMulBnb4<K = 7, N = 5, block_size = 16, quant_type = 0>(x, w, s)
               })")
      .given({"float[3, 7]", "uint8[18] in [0, 255]", "float[3]"})
      .matches_reference();
}

// The zero points are floats, because ONNX Runtime ignores packed ones beside g_idx.
TEST_CASE("MatMulNBits takes each input's block from g_idx") {
  std::string shuffled;
  for (int k = 0; k < 64; ++k) {
    shuffled += (k == 0 ? "" : ", ") + std::to_string(k * 37 % 64 / 16);
  }
  const auto model = [](const std::string& blocks) {
    return Model(21, R"(g (float[n, 64] x, uint8[19, 4, 8] w, float[76] s, float[76] z, int32[64] i,
                           float[19] b) => (float[] y, float[] plain) {
                          y = com.microsoft.MatMulNBits<K = 64, N = 19, block_size = 16>(x, w, s, z, i, b)
                          plain = com.microsoft.MatMulNBits<K = 64, N = 19, block_size = 16>(x, w, s, "", i)
                        })")
        .with_weights({"w = uint8[19, 4, 8] in [0, 255]", "s = float[76]",
                       "z = float[76] in [0, 15]", "b = float[19]", "i = int32[64] " + blocks});
  };
  model("{" + shuffled + "}").emits("block_linear(").given({"float[5, 64]"}).matches_reference();
  model("in [0, 3]").given({"float[5, 64]"}).matches_reference();
}
