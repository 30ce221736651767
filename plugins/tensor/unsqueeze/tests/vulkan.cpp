#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Unsqueeze keeps a tensor on the device", "[vulkan]") {
  Model(13, "g (float[a, b] x, int64[2] axes) => (float[] y) { y = Unsqueeze(x, axes) }")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[2, 3]", "int64[2] {-1, 1}"})
      .matches_reference()
      .given({"float[2, 3]", "int64[2] {1, 1}"})
      .fails("repeat an axis");
}
