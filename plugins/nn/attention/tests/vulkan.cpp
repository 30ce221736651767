// Up to 4 queries go by rows. More take tiles of up to 32 queries, 32 keys and 64 columns.
#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

Model on_vulkan(int opset, std::string_view graph) {
  return Model(opset, graph).with_options({"--device", "vulkan", "--no-fallback"});
}

template <class... Dims>
std::string tensor(const std::string& type, int first, Dims... rest) {
  return ((type + "[" + std::to_string(first)) + ... + (", " + std::to_string(rest))) + "]";
}

}  // namespace

TEST_CASE("Attention on Vulkan takes heads of any size, with masks, caps and windows", "[vulkan]") {
  Model model = on_vulkan(25, R"(g (float[b, 4, n, d] q, float[b, 2, m, d] k, float[b, 2, m, e] v,
                                    float[n, m] mask, bool[b, 1, n, m] keep)
                                 => (float[] capped, float[] window, float[] masked) {
                 capped = Attention<softcap = 0.5>(q, k, v, keep)
                 window = Attention<is_causal = 1, scale = 2.0, left_window_size = 40>(q, k, v)
                 masked = Attention(q, k, v, mask)
               })");
  const auto check = [&](int batch, int queries, int keys, int size, int value_size) {
    model
        .given({tensor("float", batch, 4, queries, size), tensor("float", batch, 2, keys, size),
                tensor("float", batch, 2, keys, value_size),
                tensor("float", queries, keys) + " in [-30, 30]",
                tensor("bool", batch, 1, queries, keys)})
        .matches_reference();
  };
  check(2, 1, 600, 64, 64);
  check(1, 3, 9, 19, 133);
  check(2, 70, 131, 19, 21);
  check(1, 97, 97, 64, 64);
  check(1, 33, 65, 136, 140);
}

TEST_CASE("Attention on Vulkan gives zeros for a query that sees no key, and keeps a NaN",
          "[vulkan]") {
  on_vulkan(24, R"(g (float[b, 1, n, 1] q, float[b, 1, m, 1] v, bool[n, k] mask, int64[b] lengths)
                   => (float[] y, float[] z) {
                 y = Attention(q, v, v, mask)
                 z = Attention<is_causal = 1>(q, v, v, "", "", "", lengths)
               })")
      .given({"float[1, 1, 3, 1] {0, 0, nan}", "float[1, 1, 3, 1] {2, 4, nan}",
              "bool[3, 2] {1, 1, 0, 0, 1, 0}", "int64[1] {2}"})
      .gives({"float[1, 1, 3, 1] {3, 0, nan}", "float[1, 1, 3, 1] {0, 2, nan}"})
      .given({"float[2, 1, 5, 1] {0, 0, 0, 0, 0, 0, 0, 0, nan, 0}",
              "float[2, 1, 3, 1] {2, 4, nan, 1, 3, 8}", "bool[5, 2] {1, 1, 0, 0, 1, 0, 0, 1, 0, 0}",
              "int64[2] {2, 3}"})
      .gives({"float[2, 1, 5, 1] {3, 0, 2, 4, 0, 2, 0, 1, nan, 0}",
              "float[2, 1, 5, 1] {0, 0, 0, 2, 3, 0, 0, 1, nan, 4}"})
      .given({"float[1, 1, 1, 1]", "float[1, 1, 0, 1]", "bool[1, 0]", "int64[1] {0}"})
      .gives({"float[1, 1, 1, 1] {0}", "float[1, 1, 1, 1] {0}"})
      .given({"float[1, 1, 0, 1]", "float[1, 1, 2, 1]", "bool[0, 2]", "int64[1] {1}"})
      .gives({"float[1, 1, 0, 1] {}", "float[1, 1, 0, 1] {}"})
      .given({"float[1, 1, 1, 1]", "float[1, 1, 2, 1]", "bool[1, 2]", "int64[1] {3}"})
      .fails("2 keys, not 3");
}

TEST_CASE("Attention on Vulkan extends a cache in either form", "[vulkan]") {
  Model model = on_vulkan(23, R"(g (float[b, n, 16] q, float[b, n, 8] k, float[b, 4, n, 4] split_q,
                                    float[b, 2, n, 4] split_k, float[b, 2, p, 4] past)
                 => (float[] y, float[] keys, float[] values, float[] z, float[] left, float[] right) {
                 y, keys, values = Attention<q_num_heads = 4, kv_num_heads = 2, is_causal = 1>
                     (q, k, k, "", past, past)
                 negated = Neg(split_k)
                 left = Concat<axis = 2>(past, split_k)
                 right = Concat<axis = 2>(past, negated)
                 z = Attention(split_q, left, right)
               })");
  model.emits("attention_with_cache(");
  const auto check = [&](int batch, int added, int held) {
    model
        .given({tensor("float", batch, added, 16), tensor("float", batch, added, 8),
                tensor("float", batch, 4, added, 4), tensor("float", batch, 2, added, 4),
                tensor("float", batch, 2, held, 4)})
        .matches_reference();
  };
  check(2, 1, 70);
  check(1, 40, 33);
}

TEST_CASE("Attention on Vulkan reads one projection in place", "[vulkan]") {
  on_vulkan(17, R"(g (float[b, n, 48] x, float[1, 2, n, n] bias) => (float[] y)
                   <int64[5] split = {0, 0, 3, 2, 8}, int64[3] merged = {0, 0, 16},
                    int64 first = {0}, int64 second = {1}, int64 third = {2}> {
                 parts = Reshape(x, split)
                 all = Transpose<perm = [2, 0, 3, 1, 4]>(parts)
                 q = Gather(all, first)  k = Gather(all, second)  v = Gather(all, third)
                 kt = Transpose<perm = [0, 1, 3, 2]>(k)
                 scores = MatMul(q, kt)
                 biased = Add(scores, bias)
                 weights = Softmax(biased)
                 mixed = MatMul(weights, v)
                 back = Transpose<perm = [0, 2, 1, 3]>(mixed)
                 y = Reshape(back, merged)
               })")
      .emits("self_attention(")
      .given({"float[3, 49, 48]", "float[1, 2, 49, 49]"})
      .matches_reference()
      .given({"float[2, 2, 48]", "float[1, 2, 2, 2]"})
      .matches_reference();
}

TEST_CASE("Attention on Vulkan projects one input with one product", "[vulkan]") {
  const auto attending = [](const std::string& source_of_values, const std::string& more) {
    return on_vulkan(23, R"(g (float[b, n, 24] x, float[b, n, 24] other, float[24, 16] wq,
                               float[24, 16] wk, float[24, 16] wv, float[16] bq, float[16] bv)
                            => (float[] y, float[] z) <int64[4] split = {0, 0, 2, 8}> {
                   pq = MatMul(x, wq)  q = Add(bq, pq)
                   k = MatMul(x, wk)
                   pv = MatMul()" +
                             source_of_values + R"(, wv)  v = Add(pv, bv)
                   qs = Reshape(q, split)  qt = Transpose<perm = [0, 2, 1, 3]>(qs)
                   ks = Reshape(k, split)  kt = Transpose<perm = [0, 2, 1, 3]>(ks)
                   vs = Reshape(v, split)  vt = Transpose<perm = [0, 2, 1, 3]>(vs)
                   y = Attention(qt, kt, vt)
                   z = Neg()" +
                             more + ") }")
        .with_weights({"wq = float[24, 16]", "wk = float[24, 16]", "wv = float[24, 16]",
                       "bq = float[16]", "bv = float[16]"})
        .given({"float[2, 37, 24]", "float[2, 37, 24]"});
  };
  attending("x", "other").emits("self_attention(").matches_reference();
  attending("other", "other").omits("self_attention(").matches_reference();
  attending("x", "k").omits("self_attention(").matches_reference();
}
