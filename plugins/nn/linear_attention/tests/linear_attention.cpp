#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("LinearAttention follows each rule, for a prompt and for one token") {
  Model(27, R"(g (float[b, n, 80] q, float[b, n, 40] k, float[b, n, 38] v, float[b, 2, 20, 19] past,
                  float[b, n, 2] decay, float[b, n, 40] decays, float[b, n, 2] beta)
               => (float[] y1, float[] s1, float[] y2, float[] s2, float[] y3, float[] s3, float[] y4,
                   float[] s4) {
                 y1, s1 = LinearAttention<q_num_heads = 4, kv_num_heads = 2, update_rule = "linear">(q, k, v)
                 y2, s2 = LinearAttention<q_num_heads = 4, kv_num_heads = 2, update_rule = "gated",
                     scale = 0.5>(q, k, v, past, decays)
                 y3, s3 = LinearAttention<q_num_heads = 4, kv_num_heads = 2, update_rule = "delta">
                     (q, k, v, past, "", beta)
                 y4, s4 = LinearAttention<q_num_heads = 4, kv_num_heads = 2>(q, k, v, past, decay, beta)
               })")
      .omits("for (")
      .given({"float[2, 23, 80]", "float[2, 23, 40] in [-0.3, 0.3]", "float[2, 23, 38]",
              "float[2, 2, 20, 19]", "float[2, 23, 2] in [-1, 0]", "float[2, 23, 40] in [-1, 0]",
              "float[2, 23, 2] in [0, 1]"})
      .matches_reference()
      .given({"float[1, 1, 80]", "float[1, 1, 40]", "float[1, 1, 38]", "float[1, 2, 20, 19]",
              "float[1, 1, 2]", "float[1, 1, 40]", "float[1, 1, 2]"})
      .matches_reference();
}

TEST_CASE("Microsoft's form may have fewer heads of queries and keys than of values") {
  Model(21, R"(g (float[b, n, 32] q, float[b, n, 32] k, float[b, n, 96] v, float[b, 4, 16, 24] past,
                  float[b, n, 4] decay, float[b, n, 4] beta) => (float[] y, float[] state) {
                 y, state = com.microsoft.LinearAttention<q_num_heads = 2, kv_num_heads = 4,
                     update_rule = "gated_delta", scale = 1.0>(q, k, v, past, decay, beta)
               })")
      .given({"float[2, 9, 32]", "float[2, 9, 32] in [-0.3, 0.3]", "float[2, 9, 96]",
              "float[2, 4, 16, 24]", "float[2, 9, 4] in [-1, 0]", "float[2, 9, 4] in [0, 1]"})
      .matches_reference();
}

TEST_CASE("LinearAttention refuses operands that do not suit it") {
  Model(27, R"(g (float[1, 2, 8] x) => (float[] y, float[] s) {
                 y, s = LinearAttention<q_num_heads = 2, kv_num_heads = 2>(x, x, x)
               })")
      .refused("gated_delta");
  Model(27, R"(g (float[1, 2, 8] x, float[1, 2, a, b] past) => (float[] y, float[] s) {
                 y, s = LinearAttention<q_num_heads = 2, kv_num_heads = 2, update_rule = "linear">(x, x, x, past)
               })")
      .given({"float[1, 2, 8]", "float[1, 2, 4, 3]"})
      .fails("[1, 2, 4, 3]");
}
