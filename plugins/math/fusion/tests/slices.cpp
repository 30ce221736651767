#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A gate reads both halves of a tensor where they lie") {
  Model(16, R"(g (float[b, n, 24] x, float[n, 600] wide) => (float[] y, float[] z)
               <int64[1] axis = {-1}, int64[1] c1 = {1}, int64[1] c299 = {299},
                int64[1] back = {-298}, int64[1] end = {9999}> {
                 signal, gate = Split<axis = -1>(x)
                 bounded = Tanh(signal)
                 open = Sigmoid(gate)
                 y = Mul(open, bounded)
                 first = Slice(wide, c1, c299, axis)
                 second = Slice(wide, back, end, axis)
                 z = Sub(second, first)
               })")
      .also_without_rewrites()
      .emits("elementwise_of_slices<2>(")
      .omits("split")
      .omits("slice(")
      .given({"float[1, 1, 24]", "float[1, 600]"})
      .matches_reference()
      .given({"float[3, 43, 24]", "float[43, 600]"})
      .matches_reference()
      .given({"float[2, 0, 24] {}", "float[0, 600] {}"})
      .gives({"float[2, 0, 12] {}", "float[0, 298] {}"});
}

TEST_CASE("Slices with gaps, of unequal widths or along another axis are copied") {
  Model(16, R"(g (float[4, 6] x) => (float[] y, float[] z, float[] w)
               <int64[1] c0 = {0}, int64[1] c1 = {1}, int64[1] c2 = {2}, int64[1] c6 = {6},
                int64[2] sizes = {5, 1}> {
                 even = Slice(x, c0, c6, c1, c2)
                 odd = Slice(x, c1, c6, c1, c2)
                 y = Mul(even, odd)
                 most, last = Split<axis = 1>(x, sizes)
                 z = Mul(most, last)
                 top, bottom = Split<axis = 0>(x)
                 w = Mul(top, bottom)
               })")
      .omits("elementwise_of_slices")
      .given({"float[4, 6]"})
      .matches_reference();
}
