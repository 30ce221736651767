#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// Attention over projections of three heads. `weigh` turns `scores` into `weights`.
std::string projected(const std::string& more_inputs, const std::string& weigh,
                      const std::string& more_outputs = "") {
  return "g (float[b, n, 48] q, float[b, m, 48] k, float[b, m, 48] v" + more_inputs +
         ") => (float[] y" + more_outputs + R"()
             <int64[4] split = {0, 0, 3, 16}, int64[3] merged = {0, 0, 48}, float four = {4},
              float zero = {0}, float lowest = {-3.4028234e38}, float trained = {0.3712}> {
           q4 = Reshape(q, split)  qt = Transpose<perm = [0, 2, 1, 3]>(q4)
           k4 = Reshape(k, split)  kt = Transpose<perm = [0, 2, 3, 1]>(k4)
           v4 = Reshape(v, split)  vt = Transpose<perm = [0, 2, 1, 3]>(v4)
           scores = MatMul(qt, kt)
           )" +
         weigh + R"(
           mixed = MatMul(weights, vt)
           back = Transpose<perm = [0, 2, 1, 3]>(mixed)
           y = Reshape(back, merged)
         })";
}

}  // namespace

TEST_CASE("Attention that is written out absorbs its scale, its mask and the split into heads") {
  Model(17, projected(", float[b, 1, 1, m] mask", R"(scaled = Div(scores, four)
                                                     masked = Add(scaled, mask)
                                                     weights = Softmax(masked))"))
      .also_without_rewrites()
      .emits("attention(ctx, std::move(q), std::move(k), std::move(v), {.heads = 3, .mask = ")
      .omits("transpose(")
      .given({"float[2, 70, 48]", "float[2, 131, 48]", "float[2, 131, 48]", "float[2, 1, 1, 131]"})
      .matches_reference()
      .given({"float[1, 1, 48]", "float[1, 5, 48]", "float[1, 5, 48]", "float[1, 1, 1, 5]"})
      .matches_reference();
}

TEST_CASE("Tiles that a causal mask hides are skipped, unless it hides a whole row") {
  Model(17, projected(", float[n, m] ones, bool[n, 1] row", R"(
                        lower = Trilu<upper = 0>(ones)
                        seen = Greater(lower, zero)
                        keep = And(seen, row)
                        masked = Where(keep, scores, lowest)
                        soft = Softmax(masked)
                        undefined = IsNaN(soft)
                        weights = Where(undefined, zero, soft))"))
      .also_without_rewrites()
      .emits(".keep = ")
      .omits("softmax(")
      .given({"float[1, 200, 48]", "float[1, 200, 48]", "float[1, 200, 48]",
              "float[200, 200] in [1, 2]", "bool[200, 1] in [1, 1]"})
      .matches_reference()
      .given({"float[1, 200, 48]", "float[1, 200, 48]", "float[1, 200, 48]",
              "float[200, 200] in [1, 2]", "bool[200, 1] in [0, 1]"})
      .matches_reference();
}

TEST_CASE("One projection that holds the query, the key and the value is read in place") {
  Model(17, R"(g (float[b, n, 48] x, float[1, 2, n, n] bias) => (float[] y)
                   <int64[5] split = {0, 0, 3, 2, 8}, int64[3] merged = {0, 0, 16},
                    int64 first = {0}, int64 second = {1}, int64 third = {2}, float half = {0.5}> {
                 parts = Reshape(x, split)
                 all = Transpose<perm = [2, 0, 3, 1, 4]>(parts)
                 q = Gather(all, first)  k = Gather(all, second)  v = Gather(all, third)
                 scaled = Mul(q, half)
                 kt = Transpose<perm = [0, 1, 3, 2]>(k)
                 scores = MatMul(scaled, kt)
                 biased = Add(scores, bias)
                 weights = Softmax(biased)
                 mixed = MatMul(weights, v)
                 back = Transpose<perm = [0, 2, 1, 3]>(mixed)
                 y = Reshape(back, merged)
               })")
      .also_without_rewrites()
      .emits("self_attention(ctx, std::move(x), {.heads = 2, .scale = 0.5")
      .given({"float[3, 49, 48]", "float[1, 2, 49, 49]"})
      .matches_reference();
}

TEST_CASE("Repeated heads of keys and values are not copied") {
  Model(17,
        R"(g (float[1, 6, n, 8] q, float[1, 2, 1, n, 8] k, float[1, 2, 1, n, 8] v) => (float[] y)
                   <int64[5] copies = {1, 1, 3, 1, 1}, int64[4] heads = {1, 6, -1, 8}> {
                 k5 = Expand(k, copies)  k4 = Reshape(k5, heads)
                 v5 = Expand(v, copies)  v4 = Reshape(v5, heads)
                 kt = Transpose<perm = [0, 1, 3, 2]>(k4)
                 scores = MatMul(q, kt)
                 weights = Softmax(scores)
                 y = MatMul(weights, v4)
               })")
      .also_without_rewrites()
      .emits("attention(")
      .omits("expand(")
      .given({"float[1, 6, 20, 8]", "float[1, 2, 1, 20, 8]", "float[1, 2, 1, 20, 8]"})
      .matches_reference();
}

TEST_CASE("Heads that are merged with the batch, after the sequence, are recognized") {
  Model(17, R"(g (float[n, 2, 16] q, float[n, 2, 16] k, float[n, 2, 16] v, float[4, 1, n] mask)
                   => (float[] y) <int64[3] split = {0, 4, 8}, int64[3] merged = {0, 2, 16}> {
                 q3 = Reshape(q, split)  qt = Transpose<perm = [1, 0, 2]>(q3)
                 k3 = Reshape(k, split)  kt = Transpose<perm = [1, 2, 0]>(k3)
                 v3 = Reshape(v, split)  vt = Transpose<perm = [1, 0, 2]>(v3)
                 scores = MatMul(qt, kt)
                 masked = Add(mask, scores)
                 weights = Softmax(masked)
                 mixed = MatMul(weights, vt)
                 back = Transpose<perm = [1, 0, 2]>(mixed)
                 y = Reshape(back, merged)
               })")
      .also_without_rewrites()
      .emits(".sequence_first = true")
      .omits("transpose(")
      .given({"float[33, 2, 16]", "float[33, 2, 16]", "float[33, 2, 16]", "float[4, 1, 33]"})
      .matches_reference();
}

TEST_CASE("A padding mask does not wipe out an earlier one") {
  Model(17, R"(g (float[1, 1, 2, 4] q, float[1, 1, 4, 2] k, float[1, 1, 2, 4] v, float[2, 2] causal,
                  bool[2] real) => (float[] y) <float zero = {0}, float lowest = {-3.4028234e38}> {
                 scores = MatMul(q, k)
                 past = Add(scores, causal)
                 padding = Where(real, zero, lowest)
                 masked = Add(past, padding)
                 weights = Softmax(masked)
                 y = MatMul(weights, v)
               })")
      .also_without_rewrites()
      .emits("attention(")
      .given({"float[1, 1, 2, 4]", "float[1, 1, 4, 2]", "float[1, 1, 2, 4]",
              "float[2, 2] {0, -inf, 0, 0}", "bool[2] {0, 0}"})
      .matches_reference();
}

TEST_CASE("What only resembles attention is left alone") {
  for (const std::string& graph :
       {projected("", "weights = Softmax<axis = 2>(scores)"),
        projected("", "weights = Softmax(scores)", ", float[] weights"),
        projected("", "positive = Relu(scores)  weights = Softmax(positive)")}) {
    Model(17, graph)
        .omits("attention(")
        .given({"float[2, 5, 48]", "float[2, 7, 48]", "float[2, 7, 48]"})
        .matches_reference();
  }
}

TEST_CASE("A trained temperature stays out of the source") {
  Model(17, projected("", "scaled = Mul(scores, trained)  weights = Softmax(scaled)"))
      .omits("0.3712")
      .given({"float[2, 5, 48]", "float[2, 7, 48]", "float[2, 7, 48]"})
      .matches_reference();
}

TEST_CASE("A Softmax on an absurd axis of an unknown rank is no attention") {
  Model(17, R"(g (float[] q, float[] k) => (float[] y) {
                 scores = MatMul(q, k)
                 odds = Softmax<axis = 9223372036854775807>(scores)
                 y = MatMul(odds, k)
               })")
      .omits("attention(")
      .given({"float[2, 2]", "float[2, 2]"})
      .fails("out of range for rank 2");
}

TEST_CASE("Many queries read each head of a projection from a copy") {
  Model(17, projected("", "weights = Softmax(scores)"))
      .given({"float[2, 259, 48]", "float[2, 150, 48]", "float[2, 150, 48]"})
      .matches_reference();
}
