#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Softmax and its relatives on Vulkan take short lines and long ones", "[vulkan]") {
  Model model(13, R"(g (float[a, b, c] x) => (float[] p, float[] q, float[] r) {
                 p = Softmax<axis = 1>(x)
                 q = LogSoftmax<axis = 1>(x)
                 r = Hardmax<axis = 1>(x)
               })");
  model.with_options({"--device", "vulkan", "--no-fallback"});
  for (const char* x :
       {"float[300, 3, 1]", "float[19, 100, 1]", "float[3, 300, 1]", "float[2, 50000, 1]",
        "float[3, 7, 131] in [-40, 40]", "float[2, 700, 3]", "float[2, 70, 21]"}) {
    model.given({x}).matches_reference();
  }
  model.given({"float[2, 0, 3]"})
      .gives({"float[2, 0, 3] {}", "float[2, 0, 3] {}", "float[2, 0, 3] {}"})
      .given({"float[4, 2, 1] {1e30, 1e30, -inf, 5, -inf, -inf, 1, nan}"})
      .gives({"float[4, 2, 1] {0.5, 0.5, 0, 1, nan, nan, nan, nan}",
              "float[4, 2, 1] {-0.69314718, -0.69314718, -inf, 0, nan, nan, nan, nan}",
              "float[4, 2, 1] {1, 0, 0, 1, 1, 0, 0, 1}"});
}
