#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("RotaryEmbedding takes positions or an offset") {
  Model(17,
        R"(g (float[b, n, 16] x, float[b, 2, n, 8] split, int64[b, n] positions, int64[1] offset,
                  float[20, 4] cos, float[20, 4] sin, float[20, 2] few)
                   => (float[] a, float[] c, float[] d, float[] e) {
                 a = com.microsoft.RotaryEmbedding(x, positions, cos, sin)
                 c = com.microsoft.RotaryEmbedding<interleaved = 1>(x, offset, cos, sin)
                 d = com.microsoft.RotaryEmbedding(split, offset, cos, sin)
                 e = com.microsoft.RotaryEmbedding<num_heads = 2, rotary_embedding_dim = 4>
                     (x, positions, few, few)
               })")
      .with_weights({"cos = float[20, 4]", "sin = float[20, 4]", "few = float[20, 2]"})
      .given({"float[2, 3, 16]", "float[2, 2, 3, 8]", "int64[2, 3]", "int64[1] {7}"})
      .matches_reference()
      .given({"float[1, 3, 16]", "float[1, 2, 3, 8]", "int64[1, 3]", "int64[1] {18}"})
      .fails("out of range");
}

TEST_CASE("GroupQueryAttention starts, grows and fills its cache") {
  Model model(17, R"(g (float[b, n, 64] q, float[b, n, 32] k, float[b, n, 32] v,
                        float[b, 2, p, 16] old_k, float[b, 2, p, 16] old_v, int32[b] last, int32 total,
                        float[80, 8] cos, float[80, 8] sin)
                   => (float[] y, float[] new_k, float[] new_v, float[] z) {
                 y, new_k, new_v = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2,
                     do_rotary = 1>(q, k, v, old_k, old_v, last, total, cos, sin)
                 packed = Concat<axis = 2>(q, k, v)
                 z, zk, zv = com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2,
                     do_rotary = 1, rotary_interleaved = 1, local_window_size = 3, scale = 0.7,
                     softcap = 0.9>(packed, "", "", old_k, old_v, last, total, cos, sin)
               })");
  model.with_weights({"cos = float[80, 8]", "sin = float[80, 8]"});
  const auto step = [&](int batch, int length, int room, const std::string& last, int total) {
    const std::string b = std::to_string(batch);
    const std::string fresh = "float[" + b + ", " + std::to_string(length);
    const std::string cache = "float[" + b + ", 2, " + std::to_string(room) + ", 16]";
    return model.given({fresh + ", 64]", fresh + ", 32]", fresh + ", 32]", cache, cache,
                        "int32[" + b + "] {" + last + "}",
                        "int32 {" + std::to_string(total) + "}"});
  };
  step(2, 40, 0, "39, 39", 40).matches_reference();
  step(2, 1, 5, "5, 5", 6).matches_reference();
  step(1, 35, 9, "43", 44).matches_reference();
  step(3, 1, 12, "7, 1, 4", 8).matches_reference();
  step(1, 4, 12, "3", 4).matches_reference();
  step(1, 1, 4, "4", 4).fails("has no room");
  step(1, 1, 4, "6", 7).fails("holds 4 positions, not 6");
  step(2, 1, 4, "2, -1", 3).fails("cannot start at the position -1");
  step(2, 3, 0, "2, -1", 3).fails("cannot start at the position -1");
  step(1, 3, 3, "0", 6).fails("cannot start at the position -2");
}

TEST_CASE("GroupQueryAttention gives the tokens before a first prompt's padding") {
  Model(17, R"(g (float[2, 3, 16] x, int32[2] last, int32 total, float[2, 3, 1] real)
                   => (float[] tokens, float[] keys, float[] values) {
                 y, keys, values = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1>
                     (x, x, x, "", "", last, total)
                 tokens = Mul(y, real)
               })")
      .given(
          {"float[2, 3, 16]", "int32[2] {2, 1}", "int32 {3}", "float[2, 3, 1] {1, 1, 1, 1, 1, 0}"})
      .matches_reference();
}

TEST_CASE("GroupQueryAttention takes positions and a bias, and needs no past") {
  Model(17, R"(g (float[b, n, 64] q, float[b, n, 32] k, int32[b] last, int32 total, int64[b, n] at,
                  float[b, 1, n, n] bias, float[10, 8] cos, float[10, 8] sin)
                   => (float[] y, float[] new_k, float[] new_v) {
                 y, new_k, new_v = com.microsoft.GroupQueryAttention<num_heads = 2, kv_num_heads = 1,
                     do_rotary = 1>(q, k, k, "", "", last, total, cos, sin, at, bias)
               })")
      .with_weights({"cos = float[10, 8]", "sin = float[10, 8]"})
      .given({"float[2, 3, 64]", "float[2, 3, 32]", "int32[2] {2, 2}", "int32 {3}", "int64[2, 3]",
              "float[2, 1, 3, 3]"})
      .matches_reference();
}

// A copy has zeros after the new position, so the 9 that stays shows that there was none.
TEST_CASE("GroupQueryAttention updates in place a cache that nothing else needs") {
  Model(17, R"(g (float16[1, 1, 1] x, float16[1, 1, 3, 1] old, int32[1] last, int32 total)
                   => (float16[] y, float16[] keys, float16[] values, float16[] kept) {
                 own = Neg(old)
                 kept = Abs(old)
                 y, keys, values = com.microsoft.GroupQueryAttention<num_heads = 1, kv_num_heads = 1>
                     (x, x, x, own, kept, last, total)
               })")
      .given(
          {"float16[1, 1, 1] {0}", "float16[1, 1, 3, 1] {-4, -5, -9}", "int32[1] {1}", "int32 {2}"})
      .gives({"float16[1, 1, 1] {2}", "float16[1, 1, 3, 1] {4, 0, 9}",
              "float16[1, 1, 3, 1] {4, 0, 0}", "float16[1, 1, 3, 1] {4, 5, 9}"});
}

TEST_CASE("GroupQueryAttention refuses the forms that it lacks") {
  const auto with = [](const std::string& attributes) {
    return Model(17, R"(g (float[1, 1, 48] x, int32[1] last, int32 total) => (float[] y) {
                          y, k, v = com.microsoft.GroupQueryAttention<)" +
                         attributes + R"(>(x, "", "", "", "", last, total) })");
  };
  with("num_heads = 3, kv_num_heads = 2").refused("cannot share");
  with("num_heads = 1, kv_num_heads = 0").refused("must be positive");
  with("num_heads = 1, kv_num_heads = 1, qk_output = 1").refused("qk_output");
  with("num_heads = 1, kv_num_heads = 1, do_rotary = 1").refused("is missing");
}

TEST_CASE("GroupQueryAttention drops no input, and needs a key for each query") {
  const auto with = [](const std::string& more) {
    return Model(17, R"(g (float[1, n, 8] q, float[1, m, 8] k, float[1, 1, 4, 8] old, int32[1] last,
                           int32 total, float[1, 1, n, t] bias) => (float[] y) {
                          y, keys, values = com.microsoft.GroupQueryAttention
                              <num_heads = 1, kv_num_heads = 1>
                              (q, k, k, old, old, last, total, "", "", "", bias)" +
                         more + ") }");
  };
  with(R"(, "", "", "", "", "", last)").refused("query_seqlens");
  with(R"(, "", "", "", "", "", "", q)").refused("18 inputs, but only the first 17");
  with("")
      .given({"float[1, 1, 8]", "float[1, 0, 8]", "float[1, 1, 4, 8]", "int32[1] {3}", "int32 {4}",
              "float[1, 1, 1, 4]"})
      .fails("the lengths of the query and of the key")
      .given({"float[1, 1, 8]", "float[1, 1, 8]", "float[1, 1, 4, 8]", "int32[1] {3}", "int32 {4}",
              "float[1, 1, 1, 3]"})
      .fails("does not cover 4 keys");
}
