#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("UnitRows gives the same on each device") {
  for (const char* device : {"cpu", "vulkan"}) {
    Model(17, "g (float[n, m] x) => (float[n, m] y) { y = com.example.UnitRows(x) }")
        .with_options({"--device", device, "--no-fallback"})
        .given({"float[2, 2] {3, 4, 0, -2}"})
        .gives({"float[2, 2] {0.6, 0.8, 0, -1}"})
        .given({"float[3, 0]"})
        .gives({"float[3, 0] {}"});
  }
}
