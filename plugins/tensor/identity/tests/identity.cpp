#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Identity passes on any container") {
  Model(16, R"(g (float[n] x, seq(float[]) s, optional(float[1]) o)
                 => (float[] y, seq(float[]) t, optional(float[1]) p) {
                 y = Identity(x)
                 t = Identity(s)
                 p = Identity(o)
               })")
      .given({"float[1] {1}", "seq(float[1] {2}; float[2] {3, 4})", "none"})
      .gives({"float[1] {1}", "seq(float[1] {2}; float[2] {3, 4})", "none"});
}

TEST_CASE("Dropout vanishes outside training") {
  Model(6, "g (float[n] x) => (float[] y) { y, mask = Dropout<is_test = 1, ratio = 0.3>(x) }")
      .omits("dropout(");
  Model(13, "g (float[n] x, float r) => (float[] y) <bool t = {0}> { y = Dropout(x, r, t) }")
      .omits("dropout(");
  Model(13, "g (float[n] x) => (float[] y, bool[] mask) { y, mask = Dropout(x) }")
      .given({"float[2] {1, 2}"})
      .gives({"float[2] {1, 2}", "bool[2] {1, 1}"})
      .given({"float[0] {}"})
      .gives({"float[0] {}", "bool[0] {}"});
}

TEST_CASE("Dropout in training drops its share, and scales the rest") {
  Model(13, R"(g (float r, bool training) => (float[] error, float[] tenths)
               <int64[1] n = {20000}, float one = {1}, float ten = {10}> {
                 x = Expand(one, n)
                 y, mask = Dropout<seed = 3>(x, r, training)
                 kept = Cast<to = 1>(mask)
                 largest = ReduceMax<keepdims = 0>(y)
                 expected = Mul(kept, largest)
                 difference = Sub(y, expected)
                 error = ReduceL1<keepdims = 0>(difference)
                 means = Concat<axis = 0>(y, kept)
                 mean = ReduceMean<keepdims = 0>(means)
                 scaled = Mul(mean, ten)
                 tenths = Round(scaled)
               })")
      .given({"float {0.6}", "bool {1}"})
      .gives({"float {0}", "float {7}"})
      .given({"float {0.6}", "bool {0}"})
      .gives({"float {0}", "float {10}"})
      .given({"float {1}", "bool {1}"})
      .fails("ratio");
}
