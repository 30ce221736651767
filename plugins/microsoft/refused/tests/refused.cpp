#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A file that was saved for one processor says how to save it") {
  Model(17, R"(g (float[1, 8, 4, 4] x) => (float[] y) { y = com.microsoft.nchwc.ReorderInput(x) })")
      .refused("ORT_ENABLE_EXTENDED");
}

TEST_CASE("A built-in search says what to export") {
  Model(17, R"(g (int32[1, n] ids, int32[1] most) => (int32[] y) {
                 y = com.microsoft.BeamSearch<eos_token_id = 1, pad_token_id = 0,
                     decoder = step (int32[1, m] tokens) => (float[] logits) {
                       logits = Cast<to = 1>(tokens)
                     }>(ids, most, "", most, most)
               })")
      .refused("export the encoder and the decoder by themselves");
}
