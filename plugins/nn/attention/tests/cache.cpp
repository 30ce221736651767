// A cache that is joined with Concat. Within a Loop it is moved from step to step, and so grows in
// place, as it does for a caller that moves it in.
#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Attention takes over the Concats of its cache") {
  Model(23, R"(g (float[b, 6, n, 20] q, float[c, 2, n, 20] k, float[c, 2, n, 9] v,
                  float[c, 2, p, 20] past_k, float[c, 2, p, 9] past_v, bool[n, t] keep)
               => (float[] y, float[] keys, float[] values) {
                 keys = Concat<axis = 2>(past_k, k)
                 values = Concat<axis = -2>(past_v, v)
                 y = Attention(q, keys, values, keep)
               })")
      .also_without_rewrites()
      .emits("attention_with_cache(")
      .omits("concat<")
      .given({"float[2, 6, 1, 20]", "float[2, 2, 1, 20]", "float[2, 2, 1, 9]",
              "float[2, 2, 70, 20]", "float[2, 2, 70, 9]", "bool[1, 71]"})
      .matches_reference()
      .given({"float[1, 6, 2, 20]", "float[1, 2, 2, 20]", "float[1, 2, 2, 9]",
              "float[1, 2, 23, 20]", "float[1, 2, 23, 9]", "bool[2, 25]"})
      .matches_reference()
      .given({"float[1, 6, 40, 20]", "float[1, 2, 40, 20]", "float[1, 2, 40, 9]",
              "float[1, 2, 0, 20] {}", "float[1, 2, 0, 9] {}", "bool[40, 40]"})
      .matches_reference();
}

TEST_CASE("A cache that is moved in grows in place") {
  Model(23, R"(g (int64 steps, float[2, 4, n, 8] start, float[2, 2, p, 8] first, float[3, m, 5] log)
               => (float[] q, float[] k, float[] v, float[] notes)
               <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] four = {4}> {
                 q, k, v, notes = Loop(steps, , start, first, first, log) <body = step (
                     int64 i, bool go, float[2, 4, n, 8] x, float[2, 2, a, 8] past_k,
                     float[2, 2, a, 8] past_v, float[3, c, 5] past)
                     => (bool on, float[] y, float[] keys, float[] values, float[] longer) {
                   on = Identity(go)
                   key = Slice(x, zero, two, one)
                   value = Slice(x, two, four, one)
                   keys = Concat<axis = 2>(past_k, key)
                   values = Concat<axis = 2>(past_v, value)
                   mixed = Attention(x, keys, values)
                   sum = Add(x, mixed)
                   y = Sin(sum)
                   count = Cast<to = 1>(i)
                   oldest = Slice(log, zero, one, one)
                   note = Add(oldest, count)
                   longer = Concat<axis = 1>(past, note)
                 }>
               })")
      .emits("attention_with_cache(")
      .emits("append(ctx, std::move(")
      .given({"int64 {40}", "float[2, 4, 1, 8]", "float[2, 2, 150, 8]", "float[3, 90, 5]"})
      .matches_reference()
      .given({"int64 {9}", "float[2, 4, 3, 8]", "float[2, 2, 90, 8]", "float[3, 1, 5]"})
      .matches_reference()
      .given({"int64 {5}", "float[2, 4, 16, 8]", "float[2, 2, 400, 8]", "float[3, 1, 5]"})
      .matches_reference();
}
