#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A device packs the filters that are inputs", "[vulkan]") {
  Model(13, R"(g (float[1, 6, h, w] x, float[38, 3, 2, 3] u, float[38] b, float[6, 1, 3, 3] v,
                  float[6, 19, 2, 2] up, float[19] c) => (float[] y, float[] z, float[] larger) {
                 y = Conv<group = 2>(x, u, b)
                 z = Conv<group = 6>(x, v)
                 larger = ConvTranspose<strides = [2, 2]>(x, up, c)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits("pack_weights<float>(")
      .given({"float[1, 6, 6, 9]", "float[38, 3, 2, 3]", "float[38]", "float[6, 1, 3, 3]",
              "float[6, 19, 2, 2]", "float[19]"})
      .matches_reference();
}

TEST_CASE("A layer on a device packs for itself if no rewrite has", "[vulkan]") {
  Model(21, R"(g (float[n, 40] x, float[40, 19] w, float[19] s, float16[40, 120] halves,
                  uint8[19, 3, 8] codes, float[19, 3] scales, uint8[19, 2] zeros)
               => (float[] y, float[] z, float[] blocks) {
                 product = MatMul(x, w)
                 y = Mul(product, s)
                 wide = Cast<to = 1>(halves)
                 z = MatMul(x, wide)
                 blocks = com.microsoft.MatMulNBits<K = 40, N = 19, block_size = 16>(x, codes, scales, zeros)
               })")
      .with_weights({"w = float[40, 19]", "s = float[19]", "halves = float16[40, 120]",
                     "codes = uint8[19, 3, 8] in [0, 255]", "scales = float[19, 3]",
                     "zeros = uint8[19, 2] in [0, 255]"})
      .with_options({"--device", "vulkan", "--no-fallback", "--disable-rewrite", "pack_linear",
                     "--disable-rewrite", "pack_half_linear", "--disable-rewrite",
                     "pack_block_linear"})
      .emits("Packing::block_codes")
      .given({"float[3, 40]"})
      .matches_reference();
}
