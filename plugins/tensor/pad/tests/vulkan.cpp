#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Pad has every mode on the device", "[vulkan]") {
  Model(19, R"(g (float[a, b, c] x, uint8[a, b, c] u, int64[6] pads, float value, uint8 code)
               => (float[] filled, uint8[] codes, float[] mirrored, float[] edged,
                   uint8[] wrapped) {
                 filled = Pad(x, pads, value)
                 codes = Pad(u, pads, code)
                 mirrored = Pad<mode = "reflect">(x, pads)
                 edged = Pad<mode = "edge">(x, pads)
                 wrapped = Pad<mode = "wrap">(u, pads)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[3, 9, 21]", "uint8[3, 9, 21]", "int64[6] {1, 2, 3, 2, 0, 4}", "float {-2}",
              "uint8 {200}"})
      .matches_reference()
      .given({"float[3, 9, 16]", "uint8[3, 9, 16]", "int64[6] {0, 2, 0, 0, 1, 0}", "float {3}",
              "uint8 {7}"})
      .matches_reference()
      .given({"float[3, 9, 2]", "uint8[3, 9, 2]", "int64[6] {0, 0, 0, 0, 0, 0}", "float {3}",
              "uint8 {7}"})
      .matches_reference()
      .given({"float[3, 0, 2]", "uint8[3, 0, 2]", "int64[6] {0, 1, 0, 0, 0, 0}", "float {3}",
              "uint8 {7}"})
      .fails("no entry left");
}

TEST_CASE("Pad crops on the device, and fills an empty tensor", "[vulkan]") {
  Model(13, "g (int64[n] x, int64[2] pads) => (int64[] y) <int64 v = {-5}> { y = Pad(x, pads, v) }")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"int64[3] {1, 2, 3}", "int64[2] {-1, 2}"})
      .gives({"int64[4] {2, 3, -5, -5}"})
      .given({"int64[0] {}", "int64[2] {1, 1}"})
      .gives({"int64[2] {-5, -5}"});
}
