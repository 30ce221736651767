#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("The override is not fused into the layer before it") {
  Model(17, "g (float[n, 8] x, float[8, 4] w) => (float[n, 4] y) { p = MatMul(x, w) y = Tanh(p) }")
      .with_weights({"w = float[8, 4]"})
      .emits("custom::exact_tanh(")
      .given({"float[5, 8]"})
      .matches_reference();
}
