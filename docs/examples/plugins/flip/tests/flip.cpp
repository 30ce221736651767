#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Flip reverses the elements") {
  Model(22, "g (int32[n, 2] x) => (int32[n, 2] y) { y = com.example.Flip(x) }")
      .infers({"int32[n, 2]"})
      .given({"int32[2, 2] {1, 2, 3, 4}"})
      .gives({"int32[2, 2] {4, 3, 2, 1}"});
}

TEST_CASE("Flip refuses a second input") {
  Model(22, "g (float[n] x) => (float[n] y) { y = com.example.Flip(x, x) }").refused("one input");
}
