#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Every reduction takes axes that arrive at run time") {
  Model model(18, R"(g (float[a, b, c, d] x, int64[n] axes)
      => (float[] sum, float[] mean, float[] high, float[] low, float[] l1, float[] l2,
          float[] squares, float[] soft, float[] logged) {
        sum = ReduceSum(x, axes)
        mean = ReduceMean<keepdims = 0>(x, axes)
        high = ReduceMax(x, axes)
        low = ReduceMin<keepdims = 0>(x, axes)
        l1 = ReduceL1(x, axes)
        l2 = ReduceL2(x, axes)
        squares = ReduceSumSquare(x, axes)
        soft = ReduceLogSumExp(x, axes)
        logged = ReduceLogSum(x, axes)
      })");
  for (const char* axes : {"int64[1] {-1}", "int64[1] {0}", "int64[1] {2}", "int64[2] {3, 1}",
                           "int64[2] {0, 2}", "int64[3] {0, 1, 2}", "int64[0] {}"}) {
    // The larger shapes have lines of several blocks, and rows of several strips.
    for (const char* shape : {"[2, 3, 1, 5]", "[3, 2, 131, 83]", "[2, 1, 3, 4200]"}) {
      model.given({std::string("float") + shape + " in [0.5, 2]", axes}).matches_reference();
    }
  }
  model.given({"float[1, 1, 1, 1]", "int64[1] {4}"}).fails("axis 4 is out of range");
  model.given({"float[2, 3, 1, 5] in [0.5, 2]", "int64[2] {1, -3}"}).matches_reference();
}

TEST_CASE("Reductions handle empty sets, infinities and NaN") {
  Model(13,
        R"(g (float[n, m] x) => (float[] p, float[] high, float[] low, float[] soft, float[] l1) {
                 p = ReduceProd<axes = [1], keepdims = 0>(x)
                 high = ReduceMax<axes = [-1], keepdims = 0>(x)
                 low = ReduceMin<axes = [0]>(x)
                 soft = ReduceLogSumExp<axes = [1], keepdims = 0>(x)
                 l1 = ReduceL1<keepdims = 0>(x)
               })")
      .infers({"float[n]", "float[n]", "float[1, m]", "float[n]", "float"})
      .given({"float[1, 0] {}"})
      .gives({"float[1] {1}", "float[1] {-inf}", "float[1, 0] {}", "float[1] {-inf}", "float {0}"})
      .given({"float[0, 1] {}"})
      .gives({"float[0] {}", "float[0] {}", "float[1, 1] {inf}", "float[0] {}", "float {0}"})
      .given({"float[3, 2] {1000, 1000, -inf, -inf, inf, 1}"})
      .gives({"float[3] {1e6, inf, inf}", "float[3] {1000, -inf, inf}", "float[1, 2] {-inf, -inf}",
              "float[3] {1000.6931, -inf, inf}", "float {inf}"})
      .given({"float[2, 2] {nan, 1, 2, nan}"})
      .gives({"float[2] {nan, nan}", "float[2] {nan, nan}", "float[1, 2] {nan, nan}",
              "float[2] {nan, nan}", "float {nan}"})
      .given({"float[21, 19] in [-1.5, 1.5]"})
      .matches_reference();
}

TEST_CASE("Reductions are exact on integers and bools, and sum halves in float") {
  Model(20, R"(g (int64[n] big, int32[m] small, bool[2, k] flags, float16[h] halves)
      => (int64[] sum, int64[] high, int32[] mean, int32[] l2, bool[] any, bool[] all,
          float16[] average) <int64[1] last = {1}> {
        sum = ReduceSum<keepdims = 0>(big)
        high = ReduceMax<keepdims = 0>(big)
        mean = ReduceMean<keepdims = 0>(small)
        l2 = ReduceL2<keepdims = 0>(small)
        any = ReduceMax<keepdims = 0>(flags, last)
        all = ReduceMin<keepdims = 0>(flags, last)
        average = ReduceMean<keepdims = 0>(halves)
      })")
      .given({"int64[2] {9007199254740993, 2}", "int32[2] {-3, -4}", "bool[2, 2] {1, 0, 1, 1}",
              "float16[2] {60000, 60000}"})
      .gives({"int64 {9007199254740995}", "int64 {9007199254740993}", "int32 {-3}", "int32 {5}",
              "bool[2] {1, 1}", "bool[2] {0, 1}", "float16 {60000}"})
      .given({"int64[2] {9223372036854775807, 2}", "int32[2] {2147483647, 2147483645}",
              "bool[2, 0] {}", "float16[1] {1}"})
      .gives({"int64 {-9223372036854775807}", "int64 {9223372036854775807}", "int32 {2147483646}",
              "int32 {2147483647}", "bool[2] {0, 0}", "bool[2] {1, 1}", "float16 {1}"});
}

TEST_CASE("With noop_with_empty_axes, a reduction only maps its elements") {
  Model(18,
        R"(g (double[2] x, int64[n] axes) => (double[] same, double[] squares, double[] either) {
                 same = ReduceMean<noop_with_empty_axes = 1>(x)
                 squares = ReduceSumSquare<noop_with_empty_axes = 1>(x)
                 either = ReduceL1<noop_with_empty_axes = 1>(x, axes)
               })")
      .omits("reduce_mean")
      .given({"double[2] {-2, 3}", "int64[0] {}"})
      .gives({"double[2] {-2, 3}", "double[2] {4, 9}", "double[2] {2, 3}"})
      .given({"double[2] {-2, 3}", "int64[1] {0}"})
      .gives({"double[2] {-2, 3}", "double[2] {4, 9}", "double[1] {5}"});
}

TEST_CASE("Reductions of shapes fold") {
  Model(13, R"(g (float[n, 3, m] x) => (float[] flat, int64[] total, int64[] low, int64[] high)
               <int64[2, 3] table = {1, 8, 3, 4, 5, 6}> {
                 shape = Shape(x)
                 size = ReduceProd(shape)
                 flat = Reshape(x, size)
                 total = ReduceSum(shape)
                 low = ReduceMin<axes = [0]>(table)
                 high = ReduceMax<axes = [1]>(table)
               })")
      .omits("reduce_")
      .given({"float[2, 3, 4]"})
      .matches_reference();
}

TEST_CASE("Reductions read from before a Transpose") {
  Model(13, R"(g (float[n, h, w, 5] x, int64[1] axis)
               => (float[] mean, float[] high, float[] unknown, int64[] where) {
                 t = Transpose<perm = [0, 3, 1, 2]>(x)
                 mean = ReduceMean<axes = [2, -1], keepdims = 0>(t)
                 high = ReduceMax<axes = [2], keepdims = 0>(t)
                 unknown = ReduceSum(t, axis)
                 where = ArgMax<axis = 3>(t)
               })")
      .also_without_rewrites()
      .emits("reduce_mean(ctx, x, {.axes = {1, 2}, .keep_dims = false})")
      .emits("arg_max(ctx, std::move(x), {.axis = 2})")
      .omits("reduce_sum(ctx, x,")
      .given({"float[2, 3, 4, 5]", "int64[1] {1}"})
      .matches_reference();
}

TEST_CASE("ArgMax and ArgMin choose among equals, and take a NaN") {
  Model(
      13,
      R"(g (float[n, m] x, uint8[3] bytes) => (int64[] a, int64[] b, int64[] c, int64[] d, int64[] e) {
                 a = ArgMax<axis = -1, keepdims = 0>(x)
                 b = ArgMax<axis = 1, select_last_index = 1>(x)
                 c = ArgMin(x)
                 d = ArgMin<select_last_index = 1, keepdims = 0>(x)
                 e = ArgMax<keepdims = 0>(bytes)
               })")
      .infers({"int64[n]", "int64[n, 1]", "int64[1, m]", "int64[m]", "int64"})
      .given({"float[2, 3] {5, 1, 5, 5, nan, 0}", "uint8[3] {0, 255, 255}"})
      .gives({"int64[2] {0, 1}", "int64[2, 1] {2, 1}", "int64[1, 3] {0, 1, 1}",
              "int64[3] {1, 1, 1}", "int64 {1}"})
      .given({"float[70, 150]", "uint8[3]"})
      .matches_reference()
      .given({"float[2, 0] {}", "uint8[3]"})
      .fails("no element to choose");
}

TEST_CASE("Reductions refuse axes that do not fit") {
  Model(13, "g (float[2] x) => (float[] y) { y = ReduceMax<axes = [1]>(x) }").refused("axis");
}

TEST_CASE("Lines of other types than float reduce a vector at a time") {
  Model(13, R"(g (double[m, n] x, int32[m, n] i) => (double[] a, double[] b, int32[] c) {
                 a = ReduceMax<axes = [1]>(x)
                 b = ReduceL1<axes = [1]>(x)
                 c = ReduceMin<axes = [1]>(i)
               })")
      .given({"double[3, 201]", "int32[3, 201] in [-999, 999]"})
      .matches_reference()
      .given({"double[3, 5]", "int32[3, 5]"})
      .matches_reference();
}

TEST_CASE("Many short lines reduce side by side, and find their extremes so") {
  Model(13,
        R"(g (float[a, b, c] x, int32[a, b, c] i) => (float[] m, int64[] p, int64[] q, int64[] r) {
                 m = ReduceMax<axes = [1]>(x)
                 p = ArgMax<axis = 1>(x)
                 q = ArgMin<axis = 1>(i)
                 r = ArgMax<axis = 1, select_last_index = 1>(i)
               })")
      .given({"float[1100, 3, 1]", "int32[1100, 3, 1] in [0, 40]"})
      .matches_reference()
      .given({"float[70, 16, 1]", "int32[70, 16, 1] in [0, 40]"})
      .matches_reference()
      .given({"float[2, 150, 3]", "int32[2, 150, 3] in [0, 40]"})
      .matches_reference()
      .given({"float[3, 150, 1]", "int32[3, 150, 1] in [0, 40]"})
      .matches_reference()
      .given({"float[2, 5, 1100]", "int32[2, 5, 1100] in [0, 40]"})
      .matches_reference();
}
