#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A float16 model may use a device's cooperative matrices", "[vulkan]") {
  Model(17, R"(g (float16[b, n, 40] x, float16[c, m, 40] r, float16[40, 83] w, float16[83] t,
                  float16[83, 40] v) => (float16[] y) {
                 product = MatMul(x, w)
                 shifted = Add(product, t)
                 hidden = Tanh(shifted)
                 back = MatMul(hidden, v)
                 y = Add(back, r)
               })")
      .with_weights({"w = float16[40, 83]", "t = float16[83]", "v = float16[83, 40]"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits(".cooperative = true")
      .emits(", shaders::cooperative_linear_")
      .given({"float16[1, 1, 40]", "float16[1, 1, 40]"})
      .matches_reference()
      .given({"float16[1, 9, 40]", "float16[1, 9, 40]"})
      .matches_reference()
      .given({"float16[2, 67, 40]", "float16[2, 67, 40]"})
      .matches_reference()
      .given({"float16[1, 20, 40]", "float16[3, 1, 40]"})
      .matches_reference()
      .given({"float16[2, 0, 40] {}", "float16[2, 0, 40] {}"})
      .gives({"float16[2, 0, 40] {}"});
}

TEST_CASE("Cooperative matrices keep the range and the digits between two layers", "[vulkan]") {
  // What lies between is 2049 times each input, which float16 cannot hold.
  const auto rows = [](const std::string& first) {
    std::string text = "float16[16, 1] {" + first;
    for (int i = 4; i < 16; ++i) {
      text += ", 0";
    }
    return text + "}";
  };
  Model(17, R"(g (float16[n, 1] x, float16[1, 3] w, float16[3, 2] u, float16[2, 1] v)
               => (float16[] y, float16[] same) {
                 parts = MatMul(x, w)
                 sums = MatMul(parts, u)
                 y = MatMul(sums, v)
                 one = Constant<value = float16[1, 1] {15360}>()
                 same = MatMul(x, one)
               })")
      .with_weights({"w = float16[1, 3] {2048, 1, 2048}", "u = float16[3, 2] {1, 0, 1, 0, 0, 1}",
                     "v = float16[2, 1] {1, -1}"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({rows("1, 32768, 0.0009765625, nan")})
      .gives_exactly({rows("1, 32768, 0.0009765625, nan"), rows("1, 32768, 0.0009765625, nan")})
      .given({rows("inf, 3, -inf, 0")})
      .gives_exactly({rows("nan, 3, nan, 0"), rows("inf, 3, -inf, 0")});
}

TEST_CASE("A device widens matrices that are only stored in 16 bits", "[vulkan]") {
  Model(17, R"(g (float[n, 70] x, float16[70, 80] w, bfloat16[80, 75] v) => (float[] y) {
                 first = Cast<to = 1>(w)
                 hidden = MatMul(x, first)
                 second = Cast<to = 1>(v)
                 y = MatMul(hidden, second)
               })")
      .with_weights({"w = float16[70, 80]", "v = bfloat16[80, 75]"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits("half_linear(")
      .omits(".cooperative")
      .given({"float[2, 70]"})
      .matches_reference()
      .given({"float[70, 70]"})
      .matches_reference();
}
