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

TEST_CASE("Cube runs on each device, alone and as a layer's activation") {
  for (const char* device : {"cpu", "vulkan"}) {
    Model(17,
          R"(g (float[n, 2] x) => (float[n, 2] y, float[n, 2] z) <float[2, 2] w = {0, 2, 1, 0}> {
                   y = com.example.Cube(x)
                   product = MatMul(x, w)
                   z = com.example.Cube(product)
                 })")
        .with_options({"--device", device, "--no-fallback"})
        .emits(".activation = ")
        .given({"float[1, 2] {2, -3}"})
        .gives({"float[1, 2] {8, -27}", "float[1, 2] {-27, 64}"});
  }
}
