#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

// A few queries go by rows, and 70 or more take several tiles each way, the last of them ragged.

TEST_CASE("Attention shares heads, caps its scores, hides the future, and adds a mask") {
  Model(23,
        R"(g (float[b, 4, n, 19] q, float[b, 2, m, 19] k, float[b, 2, m, 21] v, float[n, m] mask)
                   => (float[] capped, float[] causal, float[] masked) {
                 capped = Attention<softcap = 0.5>(q, k, v)
                 causal = Attention<is_causal = 1, scale = 2.0>(q, k, v)
                 masked = Attention(q, k, v, mask)
               })")
      .also_without_rewrites()
      .infers({"float[b, 4, n, 21]", "float[b, 4, n, 21]", "float[b, 4, n, 21]"})
      .given({"float[2, 4, 2, 19]", "float[2, 2, 9, 19]", "float[2, 2, 9, 21]", "float[2, 9]"})
      .matches_reference()
      .given({"float[2, 4, 150, 19]", "float[2, 2, 150, 19]", "float[2, 2, 150, 21]",
              "float[150, 150]"})
      .matches_reference()
      .given({"float[1, 4, 70, 19]", "float[1, 2, 131, 19]", "float[1, 2, 131, 21]",
              "float[70, 131] in [-30, 30]"})
      .matches_reference();
}

TEST_CASE("Attention takes merged heads and a cache, and shows its scores") {
  Model(23, R"(g (float[b, n, 16] q, float[b, n, 8] k, float[b, n, 8] v, float[b, 2, p, 4] old_k,
                  float[b, 2, p, 4] old_v) => (float[] y, float[] new_k, float[] new_v, float[] s) {
                 y, new_k, new_v, s = Attention<q_num_heads = 4, kv_num_heads = 2, is_causal = 1,
                     qk_matmul_output_mode = 3>(q, k, v, "", old_k, old_v)
               })")
      .given({"float[2, 2, 16]", "float[2, 2, 8]", "float[2, 2, 8]", "float[2, 2, 5, 4]",
              "float[2, 2, 5, 4]"})
      .matches_reference()
      .given({"float[1, 70, 16]", "float[1, 70, 8]", "float[1, 70, 8]", "float[1, 2, 33, 4]",
              "float[1, 2, 33, 4]"})
      .matches_reference();
}

TEST_CASE("Attention gives zeros for a query that sees no key") {
  Model(24, R"(g (float[1, 1, n, 1] q, float[1, 1, m, 1] v, bool[n, k] mask, int64[1] length)
                   => (float[] y, float[] z) {
                 y = Attention(q, v, v, mask)
                 z = Attention(q, v, v, "", "", "", length)
               })")
      .given({"float[1, 1, 2, 1] {0, 0}", "float[1, 1, 3, 1] {2, 4, 9}", "bool[2, 2] {1, 1, 0, 0}",
              "int64[1] {1}"})
      .gives({"float[1, 1, 2, 1] {3, 0}", "float[1, 1, 2, 1] {2, 2}"})
      .given({"float[1, 1, 6, 1] {0, 0, 0, 0, 0, 0}", "float[1, 1, 2, 1] {2, 4}",
              "bool[6, 2] {1, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 1}", "int64[1] {0}"})
      .gives({"float[1, 1, 6, 1] {3, 0, 2, 4, 0, 3}", "float[1, 1, 6, 1] {0, 0, 0, 0, 0, 0}"})
      .given({"float[1, 1, 1, 1]", "float[1, 1, 0, 1]", "bool[1, 0]", "int64[1] {0}"})
      .gives({"float[1, 1, 1, 1] {0}", "float[1, 1, 1, 1] {0}"});
}

TEST_CASE("Attention keeps each type of float") {
  Model(23, R"(g (double[1, 1, 2, 1] d, float16[1, 1, 2, 1] h) => (double[] y, float16[] z) {
                 y = Attention<scale = 100.0>(d, d, d)
                 z = Attention<scale = 100.0>(h, h, h)
               })")
      .given({"double[1, 1, 2, 1] {0, 4}", "float16[1, 1, 2, 1] {0, 4}"})
      .gives({"double[1, 1, 2, 1] {2, 4}", "float16[1, 1, 2, 1] {2, 4}"});
}

TEST_CASE("Attention refuses operands that do not fit") {
  Model(23, "g (float[1, 2, 8] x) => (float[] y) { y = Attention(x, x, x) }")
      .refused("q_num_heads");
  Model(23,
        "g (float[1, 3, 2, 8] q, float[1, 2, 2, 8] k) => (float[] y) { y = Attention(q, k, k) }")
      .refused("cannot share");
  Model(23,
        "g (float[1, 1, 2, a] q, float[1, 1, 2, b] k) => (float[] y) { y = Attention(q, k, k) }")
      .given({"float[1, 1, 2, 3]", "float[1, 1, 2, 4]"})
      .fails("cannot match the query");
}

TEST_CASE("A mask of one column broadcasts in opset 23, and is padded in 24") {
  const auto in_opset = [](int opset) {
    return Model(opset, R"(g (float[1, 1, 1, 1] q, float[1, 1, 2, 1] v, float[1, m] mask)
                           => (float[] y) { y = Attention(q, v, v, mask) })")
        .also_without_rewrites()
        .given({"float[1, 1, 1, 1] {0}", "float[1, 1, 2, 1] {2, 4}", "float[1, 1] {0}"});
  };
  in_opset(23).gives({"float[1, 1, 1, 1] {3}"});
  in_opset(24).gives({"float[1, 1, 1, 1] {2}"});
  Model(23, R"(g (float[1, 1, 4, 1] x, bool[4, 3] mask) => (float[] y) {
                 y = Attention(x, x, x, mask) })")
      .refused("there are 4 keys");
}

TEST_CASE("Causal queries cannot follow both a past and a cache's lengths") {
  Model(24, R"(g (float[1, 1, 4, 1] x, int64[1] lengths) => (float[] y) {
                 y, keys, values = Attention<is_causal = 1>(x, x, x, "", x, x, lengths) })")
      .refused("only one of past_key and nonpad_kv_seqlen");
}

// The rule is that of ONNX's erratum 8068, which ONNX Runtime 1.26 predates. So it is spelled out
// here as a mask.
TEST_CASE("Causal queries are the last positions before a cache's padding") {
  Model(24,
        R"(g (float[b, 2, n, 16] q, float[b, 2, t, 16] k, float[b, 2, t, 16] v, int64[b] lengths)
               => (bool same) <int64 zero = {0}, int64 one = {1}, int64 two = {2},
                               int64[1] last = {1}, int64[4] upright = {-1, 1, 1, 1},
                               float small = {1e-5}> {
                 y = Attention<is_causal = 1>(q, k, v, "", "", "", lengths)
                 q_shape = Shape(q)
                 k_shape = Shape(k)
                 queries = Gather(q_shape, two)
                 keys = Gather(k_shape, two)
                 rows = Range(zero, queries, one)
                 columns = Range(zero, keys, one)
                 row = Unsqueeze(rows, last)
                 starts = Sub(lengths, queries)
                 start = Reshape(starts, upright)
                 position = Add(start, row)
                 seen = LessOrEqual(columns, position)
                 z = Attention(q, k, v, seen)
                 difference = Sub(y, z)
                 error = ReduceL2<keepdims = 0>(difference)
                 same = Less(error, small)
               })")
      .given({"float[2, 2, 1, 16]", "float[2, 2, 9, 16]", "float[2, 2, 9, 16]", "int64[2] {7, 3}"})
      .gives({"bool {1}"})
      .given({"float[3, 2, 40, 16]", "float[3, 2, 300, 16]", "float[3, 2, 300, 16]",
              "int64[3] {300, 133, 25}"})
      .gives({"bool {1}"})
      .given({"float[1, 2, 1, 16]", "float[1, 2, 9, 16]", "float[1, 2, 9, 16]", "int64[1] {10}"})
      .fails("9 keys, not 10");
}

TEST_CASE("A window hides the keys that are too far to either side") {
  Model model(25, R"(g (float[1, 4, n, 16] q, float[1, 2, n, 16] k, float[1, 2, p, 16] past)
                     => (float[] behind, float[] around, float[] ahead) {
                 behind, k1, v1 = Attention<is_causal = 1, left_window_size = 5>(q, k, k, "", past, past)
                 around, k2, v2 = Attention<left_window_size = 70, right_window_size = 3>
                     (q, k, k, "", past, past)
                 ahead = Attention<right_window_size = 0>(q, k, k)
               })");
  model.given({"float[1, 4, 1, 16]", "float[1, 2, 1, 16]", "float[1, 2, 90, 16]"})
      .matches_reference();
  model.given({"float[1, 4, 3, 16]", "float[1, 2, 3, 16]", "float[1, 2, 4, 16]"})
      .matches_reference();
  model.given({"float[1, 4, 300, 16]", "float[1, 2, 300, 16]", "float[1, 2, 33, 16]"})
      .matches_reference();
}

TEST_CASE("A query that sees no key gives zeros, also among the probabilities") {
  Model(23, R"(g (float[1, 1, 2, 2] x, bool[2, 2] mask) => (float[] y, float[] p) {
                 y, "", "", p = Attention<qk_matmul_output_mode = 3>(x, x, x, mask)
               })")
      .given({"float[1, 1, 2, 2] {1, 2, 3, 4}", "bool[2, 2] {0, 0, 1, 0}"})
      .gives({"float[1, 1, 2, 2] {0, 0, 1, 2}", "float[1, 1, 2, 2] {0, 0, 1, 0}"});
}
