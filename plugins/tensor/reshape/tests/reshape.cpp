#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Reshape works out 0 and -1 symbolically") {
  Model(14, R"(g (float[b, n, 6] x) => (float[] heads, float[] rows, float[] fours)
               <int64[4] s = {0, 0, -1, 3}, int64[2] t = {-1, 6}, int64[2] u = {4, -1}> {
                 heads = Reshape(x, s)
                 rows = Reshape(x, t)
                 fours = Reshape(x, u)
               })")
      .infers({"float[b, n, 2, 3]", "float[b * n, 6]", "float[4, (3 * b * n) / 2]"})
      .emits("{b, n, 2, 3})")
      .given({"float[2, 5, 6]"})
      .matches_reference()
      .given({"float[1, 1, 6]"})
      .fails("cannot reshape");
}

TEST_CASE("Reshape takes a shape at run time") {
  Model(14, R"(g (int32[a, b] x, int64[rank] s) => (int32[] y) { y = Reshape(x, s) })")
      .given({"int32[2, 2] {1, 2, 3, 4}", "int64[3] {0, -1, 1}"})
      .gives({"int32[2, 2, 1] {1, 2, 3, 4}"})
      .given({"int32[1, 1] {1}", "int64[0] {}"})
      .gives({"int32 {1}"})
      .given({"int32[0, 2] {}", "int64[2] {0, -1}"})
      .fails("cannot reshape")
      .given({"int32[2, 2]", "int64[2] {-1, -1}"})
      .fails("negative")
      .given({"int32[2, 2]", "int64[3] {2, 2, 0}"})
      .fails("out of range");
  Model(14, "g (float[0, 3] x, int64[2] s) => (float[] y) { y = Reshape<allowzero = 1>(x, s) }")
      .given({"float[0, 3] {}", "int64[2] {5, 0}"})
      .gives({"float[5, 0] {}"});
}

TEST_CASE("A dim that Reshape was given may turn out to mean a copy") {
  Model(14, R"(g (float[2, 3] x, float[a, b] like) => (float[] y) {
                 s = Shape(like)
                 y = Reshape(x, s)
               })")
      .given({"float[2, 3]", "float[3, 2]"})
      .matches_reference()
      .given({"float[2, 3]", "float[0, 3] {}"})
      .matches_reference();
}

TEST_CASE("Flatten and Squeeze") {
  Model(13, R"(g (float[a, 1, b] x, int64[k] axes)
                 => (float[] f, float[] g, float[] s, float[] t, float[] u) <int64[1] one = {-2}> {
                 f = Flatten<axis = -1>(x)
                 g = Flatten<axis = 3>(x)
                 s = Squeeze(x, one)
                 t = Squeeze(x)
                 u = Squeeze(x, axes)
               })")
      .infers({"float[a, b]", "float[a * b, 1]", "float[a, b]", "float[...]", "float[...]"})
      .given({"float[1, 1, 4]", "int64[1] {0}"})
      .matches_reference()
      .given({"float[3, 1, 0] {}", "int64[0] {}"})
      .matches_reference()
      .given({"float[3, 1, 2]", "int64[1] {0}"})
      .fails("cannot squeeze axis 0");
}

TEST_CASE("Old opsets have attributes") {
  Model(1, "g (float[2, 3] x) => (float[] y) { y = Reshape<shape = [-1]>(x) }")
      .infers({"float[6]"});
  Model(11, "g (float[1, n, 1] x) => (float[] y) { y = Squeeze<axes = [2]>(x) }")
      .infers({"float[1, n]"});
}

TEST_CASE("Impossible shapes are refused") {
  Model(13, "g (float[6] x) => (float[] y) <int64[2] s = {4, -1}> { y = Reshape(x, s) }")
      .refused("cannot reshape");
  Model(13, "g (float[6] x) => (float[] y) <int64[2] s = {-1, -1}> { y = Reshape(x, s) }")
      .refused("more than one -1");
  Model(11, "g (float[6] x) => (float[] y) { y = Squeeze<axes = [0]>(x) }").refused("squeeze");
  Model(13, "g (float[6] x) => (float[] y) { y = Flatten<axis = 2>(x) }").refused("axis is 2");
}

TEST_CASE("A chain of reshapes becomes one, or none") {
  Model(13, R"(g (float[n, 2, 3] x, int64[1] axes) => (float[] y, float[] z, float[] w)
               <int64[1] first = {0}, int64[3] s = {0, 0, 6}> {
                 flat = Flatten(x)
                 y = Unsqueeze(flat, first)
                 wide = Unsqueeze(x, first)
                 z = Squeeze(wide, first)
                 rows = Reshape(wide, s)
                 w = Unsqueeze(rows, axes)
               })")
      .also_without_rewrites()
      .omits("flatten(")
      .omits(" squeeze(")
      .emits("to_ints(axes)")
      .given({"float[4, 2, 3]", "int64[1] {2}"})
      .matches_reference();
}

TEST_CASE("A Transpose before a reshape goes if it only moves axes of size 1") {
  Model(13, R"(g (float[n, 1, 1, 4] x, float[n, 2, 1, 4] z) => (float[] y, float[] w) {
                 t = Transpose<perm = [0, 3, 1, 2]>(x)
                 y = Flatten(t)
                 u = Transpose<perm = [0, 3, 2, 1]>(z)
                 w = Flatten(u)
               })")
      .also_without_rewrites()
      .omits("{0, 3, 1, 2}")
      .emits("{0, 3, 2, 1}")
      .given({"float[3, 1, 1, 4]", "float[3, 2, 1, 4]"})
      .matches_reference();
}

TEST_CASE("A computed entry of a shape may be a size, a 0 or a -1") {
  Model(17, R"(g (float[a, b] x, float[n] like) => (float[] y, int64[] shape)
               <int64[1] two = {2}, int64[1] three = {3}> {
                 length = Shape(like)
                 entry = Sub(length, two)
                 pattern = Concat<axis = 0>(entry, three)
                 y = Reshape(x, pattern)
                 shape = Shape(y)
               })")
      .given({"float[2, 6]", "float[6]"})
      .matches_reference()
      .given({"float[5, 3]", "float[2]"})
      .matches_reference()
      .given({"float[2, 6]", "float[1]"})
      .matches_reference()
      .given({"float[2, 6]", "float[2]"})
      .fails("cannot reshape");
}

TEST_CASE("An entry that a truncated division keeps from being negative is a size") {
  Model(18,
        R"(g (float[a] x, float[n] like) => (float[] y) <int64[1] one = {1}, int64[1] step = {32}> {
                 length = Shape(like)
                 less = Sub(length, one)
                 entry = Div(less, step)
                 y = Reshape<allowzero = 1>(x, entry)
               })")
      .omits("reshape_by_pattern(");
}
