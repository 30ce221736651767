#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A device keeps large filters narrow, and widens them in each call", "[vulkan]") {
  Model(21, R"(g (float[n, 95, h, w] x, int8[83, 95, 3, 3] a, float[83] sa, uint4[83, 95, 3, 3] b,
                  float[83, 3, 3, 3] sb, uint4[83, 3, 3, 3] zb, float16[95, 83, 3, 3] c)
               => (float[] bytes, float[] nibbles, float[] halves) {
                 wa = DequantizeLinear<axis = 0>(a, sa)
                 bytes = Conv(x, wa)
                 wb = DequantizeLinear<axis = 1, block_size = 32>(b, sb, zb)
                 nibbles = Conv(x, wb)
                 wc = Cast<to = 1>(c)
                 halves = ConvTranspose(x, wc)
               })")
      .with_weights({"a = int8[83, 95, 3, 3] in [-128, 127]", "sa = float[83]",
                     "b = uint4[83, 95, 3, 3] in [0, 15]", "sb = float[83, 3, 3, 3]",
                     "zb = uint4[83, 3, 3, 3] in [0, 15]", "c = float16[95, 83, 3, 3]"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits("widen_filters(")
      .given({"float[1, 95, 5, 6]"})
      .matches_reference();
}
