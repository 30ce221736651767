#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Concat joins along an axis that may count from the end") {
  Model(13, "g (float[b, n] x, float[b, 1] z) => (float[] y) { y = Concat<axis = -1>(x, z, x) }")
      .infers({"float[b, 2 * n + 1]"})
      .given({"float[2, 2] {1, 2, 3, 4}", "float[2, 1] {5, 6}"})
      .gives({"float[2, 5] {1, 2, 5, 1, 2, 3, 4, 6, 3, 4}"})
      .given({"float[2, 0] {}", "float[2, 1] {5, 6}"})
      .gives({"float[2, 1] {5, 6}"})
      .given({"float[70, 33]", "float[70, 1]"})
      .matches_reference();
}

TEST_CASE("Concat takes scalars and vectors, known or not") {
  Model(13, R"(g (int64 a, int64[n] v) => (int64[] y, int64[] z) <int64 c = {7}> {
                 y = Concat<axis = 0>(a, c, v)
                 z = Concat<axis = -1>(c, c)
               })")
      .emits("{7, 7}")
      .given({"int64 {-1}", "int64[2] {2, 3}"})
      .gives({"int64[4] {-1, 7, 2, 3}", "int64[2] {7, 7}"});
}

TEST_CASE("Concat joins strings, and has a default axis in opset 1") {
  Model(13, "g (string[1] a, string[2] b) => (string[] y) { y = Concat<axis = 0>(a, b) }")
      .given({R"(string[1] {"a"})", R"(string[2] {"", "c"})"})
      .gives({R"(string[3] {"a", "", "c"})"});
  Model(1, "g (float[2, 1] a) => (float[] y) { y = Concat(a, a) }").infers({"float[2, 2]"});
}

TEST_CASE("Concat refuses shapes that do not fit") {
  Model(13, "g (float[2, 3] a, float[2, 4] b) => (float[] y) { y = Concat<axis = 0>(a, b) }")
      .refused("the dims off the axis");
  Model(13, "g (float[2] a) => (float[] y) { y = Concat<axis = 1>(a, a) }").refused("axis");
  Model(13, "g (float[2, n] a, float[2, m] b) => (float[] y) { y = Concat<axis = 0>(a, b) }")
      .given({"float[2, 3]", "float[2, 4]"})
      .fails("cannot concat");
}

TEST_CASE("Concat copies runs of each short length") {
  Model model(13, "g (uint8[b, m] x, uint8[b, n] z) => (uint8[] y) { y = Concat<axis = 1>(x, z) }");
  for (const int n : {1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 32, 33, 64, 65, 96, 255, 256}) {
    model.given({"uint8[99, " + std::to_string(n) + "] in [0, 255]", "uint8[99, 1]"})
        .matches_reference();
  }
}
