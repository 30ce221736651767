#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Attention takes each form of mask") {
  Model(17, R"(g (float[b, n, 12] x, int32[k] index, int32[b, n] keys, int32[b, n, n] pairs,
                  float[1, 2, n, n] scores, float[12, 24] w, float[24] bias)
                   => (float[] plain, float[] listed, float[] padded, float[] paired, float[] uneven) {
                 plain = com.microsoft.Attention<num_heads = 2>(x, w, bias)
                 listed = com.microsoft.Attention<num_heads = 2, scale = 0.9>(x, w, bias, index)
                 padded = com.microsoft.Attention<num_heads = 4, mask_filter_value = -2.0>
                     (x, w, bias, keys)
                 paired = com.microsoft.Attention<num_heads = 2, mask_filter_value = -2.0>
                     (x, w, bias, pairs, "", scores)
                 uneven = com.microsoft.Attention<num_heads = 2, qkv_hidden_sizes = [6, 6, 12]>
                     (x, w, bias)
               })")
      .with_weights({"w = float[12, 24]", "bias = float[24]"})
      .also_without_rewrites()
      .infers({"float[b, n, 8]", "float[b, n, 8]", "float[b, n, 8]", "float[b, n, 8]",
               "float[b, n, 12]"})
      .given({"float[2, 5, 12]", "int32[2] {5, 2}", "int32[2, 5] in [0, 1]",
              "int32[2, 5, 5] in [0, 1]", "float[1, 2, 5, 5]"})
      .matches_reference()
      .given({"float[2, 40, 12]", "int32[4] {40, 22, 7, 0}", "int32[2, 40] in [0, 1]",
              "int32[2, 40, 40] in [0, 1]", "float[1, 2, 40, 40]"})
      .matches_reference();
}

TEST_CASE("Attention extends its cache and hides the future") {
  Model(17, R"(g (float[b, n, 8] x, int32[b, t] mask, float[2, b, 2, p, 4] past, float[8, 24] w,
                  float[24] bias) => (float[] y, float[] present) {
                 y, present = com.microsoft.Attention<num_heads = 2, unidirectional = 1>
                     (x, w, bias, mask, past)
               })")
      .with_weights({"w = float[8, 24]", "bias = float[24]"})
      .given(
          {"float[2, 2, 8]", "int32[2, 5] {1, 1, 1, 1, 1, 0, 0, 1, 1, 1}", "float[2, 2, 2, 3, 4]"})
      .matches_reference()
      .given({"float[1, 3, 8]", "int32[1, 3] {1, 1, 1}", "float[2, 1, 2, 0, 4]"})
      .matches_reference();
}

TEST_CASE("MultiHeadAttention attends to itself, to others and to a cache") {
  Model(17, R"(g (float[b, n, 8] q, float[b, n, 8] k, float[b, m, 8] other, float[b, m, 12] wide,
                  float[b, 2, m, 4] old_k, float[b, 2, m, 4] old_v, int32[b, m] mask, int32[b] ends,
                  float[b, 1, n, m] scores, float[24] bias, float[28] wide_bias)
                   => (float[] cross, float[] split, float[] y, float[] new_k, float[] new_v) {
                 cross = com.microsoft.MultiHeadAttention<num_heads = 2, mask_filter_value = -2.0>
                     (q, other, wide, wide_bias, mask, scores)
                 split = com.microsoft.MultiHeadAttention<num_heads = 2, scale = 1.0>
                     (q, old_k, old_v, bias, ends)
                 y, new_k, new_v = com.microsoft.MultiHeadAttention<num_heads = 2, unidirectional = 1>
                     (q, k, q, bias, "", "", old_k, old_v)
               })")
      .with_weights({"bias = float[24]", "wide_bias = float[28]"})
      .given({"float[2, 3, 8]", "float[2, 3, 8]", "float[2, 5, 8]", "float[2, 5, 12]",
              "float[2, 2, 5, 4]", "float[2, 2, 5, 4]", "int32[2, 5] in [0, 1]", "int32[2] {2, 5}",
              "float[2, 1, 3, 5]"})
      .matches_reference();
}

TEST_CASE("MultiHeadAttention's bias is as long as its three operands are wide") {
  const auto with = [](const std::string& length) {
    return Model(17, "g (float[1, 3, 2] x, float[" + length + R"(] bias) => (float[] y) {
                   y = com.microsoft.MultiHeadAttention<num_heads = 1>(x, x, x, bias) })");
  };
  with("7").refused("must be equal, but are 7 and 6");
  with("n")
      .given({"float[1, 3, 2]", "float[6]"})
      .matches_reference()
      .given({"float[1, 3, 2]", "float[7]"})
      .fails("must be equal, but are 7 and 6")
      .given({"float[1, 3, 2]", "float[5]"})
      .fails("must be equal, but are 5 and 6");
}

TEST_CASE("MultiHeadAttention's value is split into heads if its key is") {
  Model(
      17,
      R"(g (float[1, 3, 8] q, float[1, 2, 5, 4] k, int64[r] shape, float[24] bias) => (float[] y) {
                 v = Reshape(k, shape)
                 y = com.microsoft.MultiHeadAttention<num_heads = 2>(q, k, v, bias)
               })")
      .given({"float[1, 3, 8]", "float[1, 2, 5, 4]", "int64[4] {1, 2, 5, 4}", "float[24]"})
      .matches_reference();
}

TEST_CASE("Attention's bias fits its weights, and a list of lengths its batch") {
  Model(17, R"(g (float[b, 4, 2] x, float[2, 6] w, float[c] bias, int32[k] ends) => (float[] y) {
                 y = com.microsoft.Attention<num_heads = 1>(x, w, bias, ends)
               })")
      .with_weights({"w = float[2, 6]"})
      .given({"float[2, 4, 2]", "float[6]", "int32[8] {4, 2, 0, 4, 8, 0, 4, 8}"})
      .matches_reference()
      .given({"float[2, 4, 2]", "float[1]", "int32[2] {4, 2}"})
      .fails("the width of the weights must be equal, but are 1 and 6")
      .given({"float[2, 4, 2]", "float[6]", "int32[3] {4, 2, 1}"})
      .fails("of the query must be equal, but are 3 and 2");
}

// ONNX Runtime has these forms only for GPUs.
TEST_CASE("MultiHeadAttention unpacks its operands") {
  Model(17, R"(g (float[1, 2, 1, 3, 1] qkv, float[1, 1, 1] q, float[1, 2, 1, 2, 1] kv)
                   => (float[] y, float[] z) {
                 y = com.microsoft.MultiHeadAttention<num_heads = 1>(qkv)
                 z = com.microsoft.MultiHeadAttention<num_heads = 1>(q, kv)
               })")
      .given({"float[1, 2, 1, 3, 1] {0, 0, 2, 50, 1, 6}", "float[1, 1, 1] {-50}",
              "float[1, 2, 1, 2, 1] {0, 3, 1, 7}"})
      .gives({"float[1, 2, 1] {4, 6}", "float[1, 1, 1] {3}"});
}

TEST_CASE("Attention refuses the forms that it lacks") {
  Model(17, R"(g (float[1, 2, 4] x, float[4, 12] w) => (float[] y) {
                 y = com.microsoft.Attention<num_heads = 2, do_rotary = 1, rotary_embedding_dim = 4>(x, w) })")
      .refused("do_rotary cannot turn 4");
  Model(17, R"(g (float[1, 2, 4] x, float[4, 12] w, int32[1, 1, 8, 8] mask) => (float[] y) {
                 y = com.microsoft.Attention<num_heads = 2>(x, w, "", mask) })")
      .refused("must have rank 1, 2 or 3");
  Model(17, R"(g (float[1, 2, 4] x) => (float[] y, float[] s) {
                 y, "", "", s = com.microsoft.MultiHeadAttention<num_heads = 2>(x, x, x) })")
      .refused("is not supported");
}

TEST_CASE("QAttention multiplies integers") {
  Model(17, R"(g (uint8[n, t, 16] x, int8[16, 48] w, float[48] b, float[48] ws, int32[n, t] mask)
               => (float[] y) <float xs = {0.01}, uint8 xz = {120}, int8 wz = {3}> {
                 y = com.microsoft.QAttention<num_heads = 2>(x, w, b, xs, ws, mask, xz, wz)
               })")
      .with_weights(
          {"w = int8[16, 48] in [-64, 63]", "b = float[48]", "ws = float[48] in [0.005, 0.01]"})
      .also_without_rewrites()
      .emits("quantized_linear")
      .given({"uint8[2, 3, 16] in [0, 255]", "int32[2, 3] {1, 1, 1, 1, 1, 0}"})
      .matches_reference();
}

TEST_CASE("Attention's mask covers every key, or has one column for all") {
  Model(17, R"(g (float[1, 4, 2] x, int32[1, t] mask, float[2, 6] w, float[6] bias) => (float[] y) {
                 y = com.microsoft.Attention<num_heads = 1>(x, w, bias, mask)
               })")
      .with_weights({"w = float[2, 6]", "bias = float[6]"})
      .given({"float[1, 4, 2]", "int32[1, 1] {1}"})
      .matches_reference()
      .given({"float[1, 4, 2]", "int32[1, 3] {1, 1, 1}"})
      .fails("cannot broadcast");
}

TEST_CASE("Unidirectional attention needs as many new keys as queries, or a single query") {
  const auto with = [](const std::string& inputs) {
    return Model(17, "g (" + inputs + R"() => (float[] y) {
                   y = com.microsoft.MultiHeadAttention<num_heads = 1, unidirectional = 1>(q, k, k) })");
  };
  with("float[1, 2, 2] q, float[1, 4, 2] k").refused("must be equal, but are 2 and 4");
  with("float[1, 1, 2] q, float[1, 4, 2] k")
      .given({"float[1, 1, 2]", "float[1, 4, 2]"})
      .matches_reference();
  with("float[1, n, 2] q, float[1, m, 2] k")
      .given({"float[1, 3, 2]", "float[1, 3, 2]"})
      .matches_reference()
      .given({"float[1, 1, 2]", "float[1, 4, 2]"})
      .matches_reference()
      .given({"float[1, 2, 2]", "float[1, 4, 2]"})
      .fails("must be equal, but are 2 and 4");
}
