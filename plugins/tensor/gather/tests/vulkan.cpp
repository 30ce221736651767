#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Gather picks on the device, and fails on a bad index", "[vulkan]") {
  Model(13, R"(g (float[a, b] x, uint8[a, b] u, int64[m, n] i, int32[k] j)
               => (float[] rows, uint8[] columns, float[] last, float[] second)
               <int64 back = {-1}, int64 one = {1}> {
                 rows = Gather(x, i)
                 columns = Gather<axis = 1>(u, j)
                 last = Gather(x, back)
                 second = Gather<axis = 1>(x, one)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given(
          {"float[10, 64]", "uint8[10, 64]", "int64[3, 9] in [-10, 9]", "int32[70] in [-64, 63]"})
      .matches_reference()
      .given({"float[10, 3]", "uint8[10, 3]", "int64[0, 2]", "int32[1] {2}"})
      .matches_reference()
      .given({"float[10, 3]", "uint8[10, 3]", "int64[1, 2] {0, 4294967296}", "int32[1] {2}"})
      .fails("index 4294967296 is out of range for size 10")
      .given({"float[10, 3]", "uint8[10, 3]", "int64[1, 1] {0}", "int32[2] {2, -4}"})
      .fails("index -4 is out of range for size 3")
      .given({"float[10, 3]", "uint8[10, 3]", "int64[1, 1] {9}", "int32[1] {-3}"})
      .matches_reference();
}

TEST_CASE("Gather on the device checks the indices of an empty result", "[vulkan]") {
  Model(13, "g (float[a, b] x, int64[n] i) => (float[] y) { y = Gather(x, i) }")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[3, 0]", "int64[300] in [-3, 2]"})
      .matches_reference()
      .given({"float[3, 0]", "int64[2] {0, 3}"})
      .fails("index 3 is out of range for size 3")
      .given({"float[0, 0]", "int64[1] {0}"})
      .fails("index 0 is out of range for size 0");
}

TEST_CASE("Gather reads a table that is more than one binding need hold", "[vulkan]") {
  Model(13, R"(g (float[n, 1] column, int64[k] i) => (float[] y) <int64[2] width = {1, 1024}> {
                 half = Expand(column, width)
                 table = Concat<axis = 0>(half, half)
                 y = Gather(table, i)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[16500, 1]", "int64[5] {0, 32767, 32768, -1, 16500}"})
      .matches_reference();
}
