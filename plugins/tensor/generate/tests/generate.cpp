#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("ConstantOfShape fills a shape that is symbolic or given") {
  Model(20, R"(g (float[n] x, int64[rank] s) => (float[] a, int8[] b, bool[] c, float16[] d) {
                 dims = Shape(x)
                 a = ConstantOfShape(dims)
                 b = ConstantOfShape<value = int8[1] {-3}>(s)
                 c = ConstantOfShape<value = bool[1] {1}>(dims)
                 d = ConstantOfShape<value = float16[1] {15360}>(dims)
               })")
      .infers({"float[n]", "int8[...]", "bool[n]", "float16[n]"})
      .given({"float[2]", "int64[2] {1, 2}"})
      .gives({"float[2] {0, 0}", "int8[1, 2] {-3, -3}", "bool[2] {1, 1}", "float16[2] {1, 1}"})
      .given({"float[0] {}", "int64[0] {}"})
      .gives({"float[0] {}", "int8 {-3}", "bool[0] {}", "float16[0] {}"})
      .given({"float[1]", "int64[1] {-1}"})
      .fails("negative");
}

TEST_CASE("Range has a symbolic length, and folds if it is short") {
  Model(11, R"(g (float[n] x) => (int64[] a, int64[] b, int64[] c)
               <int64 zero = {0}, int64 one = {1}, int64 back = {-2}, int64 two = {2}> {
                 size = Size(x)
                 a = Range(zero, size, one)
                 b = Range(size, zero, back)
                 end = Add(size, two)
                 c = Range(size, end, one)
               })")
      .infers({"int64[n]", "int64[(n + 1) / 2]", "int64[2]"})
      .emits("range<int64_t>(ctx, 0, n)")
      .emits("{n, n + 1}")
      .given({"float[3]"})
      .gives({"int64[3] {0, 1, 2}", "int64[2] {3, 1}", "int64[2] {3, 4}"});
}

TEST_CASE("Range takes bounds at run time") {
  Model(11, "g (int64 a, int64 b, int64 c) => (int64[] y) { y = Range(a, b, c) }")
      .given({"int64 {-9223372036854775808}", "int64 {9223372036854775807}",
              "int64 {9223372036854775807}"})
      .gives({"int64[3] {-9223372036854775808, -1, 9223372036854775806}"})
      .given({"int64 {3}", "int64 {1}", "int64 {1}"})
      .gives({"int64[0] {}"})
      .given({"int64 {0}", "int64 {1}", "int64 {0}"})
      .fails("must not be 0");
  Model(11, R"(g (float a) => (float[] y, float[] z) <float b = {1}, float c = {0.25}> {
                 y = Range(a, b, c)
                 z = Range(c, b, c)
               })")
      .infers({"float[?]", "float[3]"})
      .given({"float {0.4}"})
      .gives({"float[3] {0.4, 0.65, 0.9}", "float[3] {0.25, 0.5, 0.75}"})
      .given({"float {nan}"})
      .fails("not numbers");
}

TEST_CASE("EyeLike marks a diagonal") {
  Model(9, R"(g (int32[a, b] x) => (int32[] y, double[] z, int32[] far) {
                y = EyeLike<k = 1>(x)
                z = EyeLike<k = -1, dtype = 11>(x)
                far = EyeLike<k = 9223372036854775807>(x)
              })")
      .given({"int32[2, 2]"})
      .gives({"int32[2, 2] {0, 1, 0, 0}", "double[2, 2] {0, 0, 1, 0}", "int32[2, 2] {0, 0, 0, 0}"});
  Model(9, "g (float[2] x) => (float[] y) { y = EyeLike(x) }").refused("rank 2");
}

TEST_CASE("OneHot wraps negative indices, and ignores those out of range") {
  Model(11, R"(g (float[n] i, int32 depth, int64[2] v) => (int64[] y, int64[] z) <float two = {2}> {
                 y = OneHot(i, depth, v)
                 z = OneHot<axis = 0>(i, two, v)
               })")
      .infers({"int64[n, ?]", "int64[2, n]"})
      .given({"float[3] {1.5, -3, 3}", "int32 {3}", "int64[2] {0, 7}"})
      .gives({"int64[3, 3] {0, 7, 0, 7, 0, 0, 0, 0, 0}", "int64[2, 3] {0, 0, 0, 7, 0, 0}"})
      .given({"float[1]", "int32 {-1}", "int64[2]"})
      .fails("depth");
}

TEST_CASE("OneHot folds over dims") {
  Model(11, R"(g (float[a, b] x) => (int64[] y) <int64 i = {1}, int64 depth = {3}> {
                 values = Shape(x)
                 y = OneHot(i, depth, values)
               })")
      .emits("{a, b, a}");
}
