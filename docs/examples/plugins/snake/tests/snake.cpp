#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Snake adds a squared sine") {
  Model(22, "g (float[n] x) => (float[n] y) { y = com.example.Snake<alpha = 2.0>(x) }")
      .given({"float[3] {0, 1, -0.5}"})
      .gives({"float[3] {0, 1.413411, -0.145963}"});
}

TEST_CASE("Snake refuses an alpha of zero") {
  Model(22, "g (float[n] x) => (float[n] y) { y = com.example.Snake<alpha = 0.0>(x) }")
      .refused("positive");
}
