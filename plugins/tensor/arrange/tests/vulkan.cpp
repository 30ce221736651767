#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Tile and Trilu run on the device", "[vulkan]") {
  Model(14, R"(g (float[a, b, c] x, int64[a, b, c] l, int64[3] repeats, int64 k)
               => (float[] tiled, float[] upper, int64[] lower) {
                 tiled = Tile(x, repeats)
                 upper = Trilu(x, k)
                 lower = Trilu<upper = 0>(l, k)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[2, 19, 23]", "int64[2, 19, 23] in [-9, 9]", "int64[3] {2, 1, 3}", "int64 {2}"})
      .matches_reference()
      .given({"float[2, 5, 4]", "int64[2, 5, 4]", "int64[3] {1, 3, 1}", "int64 {-1}"})
      .matches_reference()
      .given({"float[2, 5, 4]", "int64[2, 5, 4]", "int64[3] {1, 0, 1}", "int64 {99999999999}"})
      .matches_reference()
      .given({"float[2, 5, 4]", "int64[2, 5, 4]", "int64[3] {1, -1, 1}", "int64 {0}"})
      .fails("cannot repeat");
}
