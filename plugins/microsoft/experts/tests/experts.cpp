#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("MoE sends each token through its best experts") {
  Model(21, R"(g (float[b, n, 24] x, float[t, 5] r, float[5, 40, 24] up, float[5, 40] up_bias,
                  float[5, 24, 40] down, float[5, 24] down_bias, float[5, 24, 20] half)
               => (float[] relu, float[] gelu, float[] silu, float[] gated) {
                 relu = com.microsoft.MoE<k = 2>(x, r, up, up_bias, down, down_bias)
                 gelu = com.microsoft.MoE<k = 1, activation_type = "gelu">(x, r, up, "", down)
                 silu = com.microsoft.MoE<k = 3, activation_type = "silu",
                     normalize_routing_weights = 1>(x, r, up, "", down)
                 gated = com.microsoft.MoE<k = 2, activation_type = "swiglu", swiglu_fusion = 1,
                     activation_alpha = 1.702, activation_beta = 1.0, swiglu_limit = 1.5,
                     normalize_routing_weights = 1>(x, r, up, up_bias, half, down_bias)
               })")
      .with_weights({"up = float[5, 40, 24]", "up_bias = float[5, 40]", "down = float[5, 24, 40]",
                     "down_bias = float[5, 24]", "half = float[5, 24, 20]"})
      .emits("grouped_linear(")
      .given({"float[1, 1, 24]", "float[1, 5]"})
      .matches_reference()
      .given({"float[2, 31, 24]", "float[62, 5]"})
      .matches_reference()
      .given({"float[1, 3, 24]", "float[3, 5] {0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 2, 1, 1, 1, 0}"})
      .matches_reference();
}

TEST_CASE("The later expert wins a tie, also where many are chosen") {
  Model(21, R"(g (float[n, 8] x, int32[n, 40] whole, float[40, 8, 8] up, float[40, 8, 8] down)
               => (float[] y) {
                 r = Cast<to = 1>(whole)
                 y = com.microsoft.MoE<k = 18>(x, r, up, "", down)
               })")
      .with_weights({"up = float[40, 8, 8]", "down = float[40, 8, 8]"})
      .emits(".last_wins = true")
      .given({"float[9, 8]", "int32[9, 40] in [0, 2]"})
      .matches_reference();
}

TEST_CASE("QMoE takes scales by block or by output, with and without zero points") {
  Model(21, R"(g (float[n, 64] x, float[n, 3] r, float[n, 3] given,
                  uint8[3, 64, 32] up, float[3, 64, 2] us, float[3, 64] ub, uint8[3, 64, 1] uz,
                  uint8[3, 64, 16] down, float[3, 64, 1] ds, float[3, 64] db, uint8[3, 64, 1] dz,
                  float[3, 64] uc, float[3, 64] dc, uint8[3, 32] ucz, uint8[3, 32] dcz)
               => (float[] blocks, float[] shifted, float[] outputs, float[] weighed) {
                 blocks = com.microsoft.QMoE<k = 2, activation_type = "swiglu", swiglu_fusion = 1,
                     block_size = 32>(x, r, up, us, ub, down, ds, db)
                 shifted = com.microsoft.QMoE<k = 2, activation_type = "swiglu", swiglu_fusion = 1,
                     block_size = 32, normalize_routing_weights = 1>
                     (x, r, up, us, "", down, ds, "", "", "", "", uz, dz)
                 outputs = com.microsoft.QMoE<k = 1, activation_type = "swiglu", swiglu_fusion = 1>
                     (x, r, up, uc, ub, down, dc, db, "", "", "", ucz, dcz)
                 weighed = com.microsoft.QMoE<k = 2, activation_type = "swiglu", swiglu_fusion = 1,
                     block_size = 32>(x, r, up, us, ub, down, ds, db, "", "", "", "", "", "", given)
               })")
      .with_weights({"up = uint8[3, 64, 32] in [0, 255]", "us = float[3, 64, 2] in [0.01, 0.1]",
                     "ub = float[3, 64]", "uz = uint8[3, 64, 1] in [0, 255]",
                     "down = uint8[3, 64, 16] in [0, 255]", "ds = float[3, 64, 1] in [0.01, 0.1]",
                     "db = float[3, 64]", "dz = uint8[3, 64, 1] in [0, 15]",
                     "uc = float[3, 64] in [0.01, 0.1]", "dc = float[3, 64] in [0.01, 0.1]",
                     "ucz = uint8[3, 32] in [0, 255]", "dcz = uint8[3, 32] in [0, 255]"})
      .given({"float[1, 64]", "float[1, 3]", "float[1, 3] in [0, 1]"})
      .matches_reference()
      .given({"float[45, 64]", "float[45, 3]", "float[45, 3] in [0, 1]"})
      .matches_reference();
}

TEST_CASE("QMoE takes bytes, in layers that fill no whole panels") {
  Model(21, R"(g (float[n, 24] x, float[n, 4] r, uint8[4, 20, 24] up, float[4, 20] us,
                  uint8[4, 24, 10] down, float[4, 24] ds) => (float[] y) {
                 y = com.microsoft.QMoE<k = 2, activation_type = "swiglu", swiglu_fusion = 1,
                     expert_weight_bits = 8>(x, r, up, us, "", down, ds)
               })")
      .with_weights({"up = uint8[4, 20, 24] in [0, 255]", "us = float[4, 20] in [0.001, 0.01]",
                     "down = uint8[4, 24, 10] in [0, 255]", "ds = float[4, 24] in [0.001, 0.01]"})
      .given({"float[19, 24]", "float[19, 4]"})
      .matches_reference();
}

TEST_CASE("Forms that only a GPU runs are refused") {
  const auto model = [](const std::string& attributes) {
    return Model(21, R"(g (float[n, 32] x, float[n, 2] r, uint8[2, 32, 16] w, float[2, 32] s)
                        => (float[] y) { y = com.microsoft.QMoE<)" +
                         attributes + R"(>(x, r, w, s, "", w, s) })");
  };
  model("weights_prepacked = 1").refused("build the model for the CPU");
  model("use_sparse_mixer = 1").refused("use_sparse_mixer");
  model("expert_weight_bits = 3").refused("3 bits");
}
