#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Unsqueeze takes axes in any order, or a scalar") {
  Model(13, R"(g (float[n, 2] x) => (float[] y, float[] z)
               <int64[2] axes = {-1, 0}, int64 axis = {1}> {
                 y = Unsqueeze(x, axes)
                 z = Unsqueeze(x, axis)
               })")
      .infers({"float[1, n, 2, 1]", "float[n, 1, 2]"})
      .given({"float[1, 2] {1, 2}"})
      .gives({"float[1, 1, 2, 1] {1, 2}", "float[1, 1, 2] {1, 2}"})
      .given({"float[0, 2] {}"})
      .gives({"float[1, 0, 2, 1] {}", "float[0, 1, 2] {}"});
}

TEST_CASE("Unsqueeze takes axes at run time") {
  Model(13, "g (int8[2] x, int64[k] axes) => (int8[] y) { y = Unsqueeze(x, axes) }")
      .given({"int8[2] {1, 2}", "int64[2] {2, 0}"})
      .gives({"int8[1, 2, 1] {1, 2}"})
      .given({"int8[2] {1, 2}", "int64[0] {}"})
      .gives({"int8[2] {1, 2}"})
      .given({"int8[2]", "int64[2] {0, -3}"})
      .fails("repeat an axis")
      .given({"int8[2]", "int64[1] {2}"})
      .fails("out of range");
}

TEST_CASE("Unsqueeze has an attribute before opset 13, and folds") {
  Model(11, R"(g (float[n] x) => (int64[] y) {
                 size = Size(x)
                 y = Unsqueeze<axes = [0, 1]>(size)
               })")
      .omits("unsqueeze(")
      .given({"float[3]"})
      .gives({"int64[1, 1] {3}"});
}

TEST_CASE("Unsqueeze refuses axes that are missing, repeated or out of range") {
  Model(11, "g (float[2] x) => (float[] y) { y = Unsqueeze(x) }").refused("axes are missing");
  Model(11, "g (float[2] x) => (float[] y) { y = Unsqueeze<axes = [0, 0]>(x) }").refused("repeat");
  Model(11, "g (float[2] x) => (float[] y) { y = Unsqueeze<axes = [2]>(x) }").refused("axis is 2");
}
