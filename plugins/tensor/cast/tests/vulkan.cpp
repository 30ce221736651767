#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("The device rounds and truncates floats as the CPU does", "[vulkan]") {
  Model(21,
        R"(g (float[n] x) => (float16[] half, bfloat16[] brain, int32[] i, int64[] l, bool[] b) {
                 half = Cast<to = 10>(x)
                 brain = Cast<to = 16>(x)
                 i = Cast<to = 6>(x)
                 l = Cast<to = 7>(x)
                 b = Cast<to = 9>(x)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[7] {2049, 2051, -2.75, 65520, 0, nan, -inf}"})
      .gives_exactly({"float16[7] {2048, 2052, -2.75, inf, 0, nan, -inf}",
                      "bfloat16[7] {2048, 2048, -2.75, 65536, 0, nan, -inf}",
                      "int32[7] {2049, 2051, -2, 65520, 0, 0, -2147483648}",
                      "int64[7] {2049, 2051, -2, 65520, 0, 0, -9223372036854775808}",
                      "bool[7] {1, 1, 1, 1, 0, 1, 1}"})
      .given({"float[777] in [-60000, 60000]"})
      .matches_reference()
      .given({"float[0]"})
      .matches_reference();
}

TEST_CASE("The device wraps integers, and rounds large ones once", "[vulkan]") {
  Model(21, R"(g (int64[n] x, float16[2] tiny) => (float[] f, int8[] s, float[] u, float[] wide) {
                 f = Cast<to = 1>(x)
                 s = Cast<to = 3>(x)
                 short = Cast<to = 4>(x)
                 u = Cast<to = 1>(short)
                 wide = Cast<to = 1>(tiny)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"int64[5] {0, -1, 16777219, 1099511693313, -9223372036854775808}",
              "float16[2] {5.9604644775390625e-8, -65504}"})
      .gives_exactly({"float[5] {0, -1, 16777220, 1099511758848, -9223372036854775808}",
                      "int8[5] {0, -1, 3, 1, 0}", "float[5] {0, 65535, 3, 1, 0}",
                      "float[2] {5.9604644775390625e-8, -65504}"});
}
