#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Expand broadcasts on the device", "[vulkan]") {
  Model(13, R"(g (float[a, b] x, bool[a, b] m, int64[r] shape) => (float[] y, bool[] z) {
                 y = Expand(x, shape)
                 z = Expand(m, shape)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[7, 1]", "bool[7, 1]", "int64[3] {3, 1, 41}"})
      .matches_reference()
      .given({"float[1, 8]", "bool[1, 8]", "int64[2] {50, 8}"})
      .matches_reference()
      .given({"float[1, 8]", "bool[1, 8]", "int64[2] {0, 1}"})
      .gives({"float[0, 8] {}", "bool[0, 8] {}"})
      .given({"float[2, 8]", "bool[2, 8]", "int64[2] {3, 8}"})
      .fails("cannot broadcast");
}
