#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Reshape, Flatten and Squeeze keep a tensor on the device", "[vulkan]") {
  Model(13, R"(g (float[a, b, c] x, int64[r] shape) => (float[] y, float[] z, float[] w) {
                 y = Reshape(x, shape)
                 z = Flatten<axis = -1>(y)
                 w = Squeeze(y)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[2, 3, 4]", "int64[4] {0, 1, -1, 2}"})
      .matches_reference()
      .given({"float[0, 3, 4]", "int64[2] {0, 12}"})
      .matches_reference()
      .given({"float[2, 3, 4]", "int64[2] {5, -1}"})
      .fails("cannot reshape [2, 3, 4] to [5, -1]");
}
