#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("GatherElements and ScatterElements run on the device, and the last update counts",
          "[vulkan]") {
  Model(16, R"(g (float[a, b] x, int32[m, n] i, float[m, n] u) => (float[] read, float[] written) {
                 read = GatherElements<axis = 1>(x, i)
                 written = ScatterElements<axis = 1>(x, i, u)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[9, 13]", "int32[7, 50] in [-13, 12]", "float[7, 50]"})
      .matches_reference()
      .given({"float[2, 3]", "int32[2, 0]", "float[2, 0]"})
      .matches_reference()
      .given({"float[2, 3]", "int32[1, 2] {0, 3}", "float[1, 2]"})
      .fails("index 3 is out of range for size 3")
      .given({"float[2, 3]", "int32[3, 1] {0, 0, 0}", "float[3, 1]"})
      .fails("do not suit");
}

TEST_CASE("GatherND and ScatterND run on the device", "[vulkan]") {
  Model(16, R"(g (int16[3, 4, 5, c] x, int64[3, n, 2] i, int16[n, 5, c] u, int64[n, 2] j)
               => (int16[] read, int16[] written) {
                 read = GatherND<batch_dims = 1>(x, i)
                 written = ScatterND(x, j, u)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"int16[3, 4, 5, 8]", "int64[3, 2, 2] in [-4, 3]", "int16[2, 5, 8] in [10, 99]",
              "int64[2, 2] {2, -1, 0, 1}"})
      .matches_reference()
      .given({"int16[3, 4, 5, 3]", "int64[3, 1, 2] in [-4, 3]", "int16[1, 5, 3] in [10, 99]",
              "int64[1, 2] {-3, 3}"})
      .matches_reference()
      .given({"int16[3, 4, 5, 1]", "int64[3, 1, 2] {0, 0, 0, 5, 0, 0}", "int16[1, 5, 1]",
              "int64[1, 2] {0, 0}"})
      .fails("index 5 is out of range for size 5");
}
