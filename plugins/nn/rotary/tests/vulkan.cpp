#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("RotaryEmbedding on Vulkan turns halves or neighbours, and checks its positions",
          "[vulkan]") {
  Model(23, R"(g (float[b, 3, n, 40] x, float[b, n, 88] m, float[b, n, 20] c, float[b, n, 20] s,
                  float[9, 20] table, int64[b, n] at) => (float[] y, float[] z, float[] part) {
                 y = RotaryEmbedding(x, c, s)
                 z = RotaryEmbedding<interleaved = 1>(x, table, table, at)
                 part = RotaryEmbedding<num_heads = 2, rotary_embedding_dim = 40>(m, c, s)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .with_weights({"table = float[9, 20]"})
      .given({"float[2, 3, 5, 40]", "float[2, 5, 88]", "float[2, 5, 20]", "float[2, 5, 20]",
              "int64[2, 5] in [0, 8]"})
      .matches_reference()
      .given({"float[2, 3, 0, 40]", "float[2, 0, 88]", "float[2, 0, 20]", "float[2, 0, 20]",
              "int64[2, 0]"})
      .gives({"float[2, 3, 0, 40] {}", "float[2, 3, 0, 40] {}", "float[2, 0, 88] {}"})
      .given({"float[1, 3, 2, 40]", "float[1, 2, 88]", "float[1, 2, 20]", "float[1, 2, 20]",
              "int64[1, 2] {-9, 9}"})
      .fails("index 9 is out of range");
  Model(23, R"(g (float[b, 1, n, 4] x, float[9, 2] table, int64[c, n] at) => (float[] y) {
                 y = RotaryEmbedding(x, table, table, at)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[0, 1, 2, 4]", "float[9, 2]", "int64[1, 2] {0, 9}"})
      .fails("index 9 is out of range");
}
