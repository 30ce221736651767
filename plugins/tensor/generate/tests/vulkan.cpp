#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("ConstantOfShape fills a tensor on the device", "[vulkan]") {
  Model(13, R"(g (int64[r] shape) => (float[] y) {
                 y = ConstantOfShape<value = float[1] {-1.5}>(shape)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"int64[2] {3, 101}"})
      .matches_reference()
      .given({"int64[0] {}"})
      .gives({"float {-1.5}"})
      .given({"int64[2] {3, 0}"})
      .gives({"float[3, 0] {}"});
}
