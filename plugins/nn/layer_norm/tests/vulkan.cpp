#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Layer norms on Vulkan take short rows and long ones", "[vulkan]") {
  Model model(23, R"(g (float[a, b, c] x, float[c] s, float[c] t)
                     => (float[] y, float[] z, float[] mean, float[] factor, float[] r) {
                 y = LayerNormalization(x, s, t)
                 z, mean, factor = LayerNormalization<epsilon = 0.25>(x, t)
                 r = RMSNormalization(x, s)
               })");
  model.with_options({"--device", "vulkan", "--no-fallback"});
  for (const std::string length : {"5", "100", "403", "5000"}) {
    const std::string row = "float[" + length + "]";
    model.given({"float[3, 11, " + length + "] in [1, 3]", row, row}).matches_reference();
  }
}

TEST_CASE("A layer norm on Vulkan broadcasts its scale, and keeps a NaN in its row", "[vulkan]") {
  Model(17, R"(g (float[a, b] x, float[c, d] s, float[1] t) => (float[] y) {
                 y = LayerNormalization<epsilon = 0.0>(x, s, t)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given(
          {"float[3, 2] {100001, 100003, nan, 1, 7, 1}", "float[3, 1] {2, 5, 3}", "float[1] {10}"})
      .gives({"float[3, 2] {8, 12, nan, nan, 13, 7}"})
      .given({"float[0, 2]", "float[1, 2]", "float[1]"})
      .gives({"float[0, 2] {}"})
      .given({"float[2, 2]", "float[1, 3]", "float[1]"})
      .fails("broadcast");
}
