#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Softmax and its relatives work along any axis") {
  Model(13, R"(g (float[a, b, c] x) => (float[] p, float[] q, float[] r, float[] s, float[] t) {
                 p = Softmax(x)
                 q = Softmax<axis = 1>(x)
                 r = LogSoftmax<axis = 2>(x)
                 s = LogSoftmax<axis = -3>(x)
                 t = Hardmax<axis = 1>(x)
               })")
      .given({"float[2, 3, 5]"})
      .matches_reference()
      .given({"float[3, 7, 131] in [-40, 40]"})
      .matches_reference()
      .given({"float[1, 2, 5000]"})
      .matches_reference()
      .given({"float[2, 0, 3]"})
      .gives({"float[2, 0, 3] {}", "float[2, 0, 3] {}", "float[2, 0, 3] {}", "float[2, 0, 3] {}",
              "float[2, 0, 3] {}"});
}

TEST_CASE("Before opset 13 the later axes count as part of the axis") {
  Model(11, R"(g (float[a, b, c] x) => (float[] p, float[] q, float[] r) {
                 p = Softmax(x)
                 q = LogSoftmax<axis = 0>(x)
                 r = Hardmax<axis = -2>(x)
               })")
      .given({"float[2, 3, 7]"})
      .matches_reference();
}

TEST_CASE("Softmax takes huge and infinite numbers, and Hardmax the first of equals") {
  Model(13, "g (float[a, b] x) => (float[] p, float[] q) { p = Softmax(x) q = Hardmax(x) }")
      .given({"float[3, 3] {1e30, 1e30, 0, -inf, 5, -inf, -inf, -inf, -inf}"})
      .gives({"float[3, 3] {0.5, 0.5, 0, 0, 1, 0, nan, nan, nan}",
              "float[3, 3] {1, 0, 0, 0, 1, 0, 1, 0, 0}"});
}

TEST_CASE("Softmax keeps each type of float") {
  Model(13,
        R"(g (double[n] a, float16[n] b, bfloat16[n] c) => (double[] p, float16[] q, bfloat16[] r) {
                 p = LogSoftmax(a)
                 q = Softmax(b)
                 r = Softmax(c)
               })")
      .given({"double[2] {0, -700}", "float16[2] {3, 3}", "bfloat16[2] {-inf, 1}"})
      .gives({"double[2] {0, -700}", "float16[2] {0.5, 0.5}", "bfloat16[2] {0, 1}"});
}

TEST_CASE("Softmax refuses an axis that is not there") {
  Model(13, "g (float[2] x) => (float[] y) { y = Softmax<axis = 1>(x) }").refused("axis");
}

TEST_CASE("Short lines, and few lines side by side, are turned first") {
  Model(13, R"(g (float[a, b, c] x) => (float[] s, float[] l, float[] h) {
                 s = Softmax<axis = 1>(x)
                 l = LogSoftmax<axis = 1>(x)
                 h = Hardmax<axis = 1>(x)
               })")
      .given({"float[70, 3, 1]"})
      .matches_reference()
      .given({"float[2, 70, 2]"})
      .matches_reference()
      .given({"float[40, 1, 1]"})
      .matches_reference()
      .given({"float[2, 70, 3]"})
      .matches_reference();
}

TEST_CASE("The logarithm of a probability near 1 keeps its digits, also when it is written out") {
  Model(18,
        R"(g (float[n, 2] x) => (float[] y, float[] z) <int64[1] last = {-1}, float unit = {1e9}> {
                 direct = LogSoftmax(x)
                 most = ReduceMax(x, last)
                 shifted = Sub(x, most)
                 powers = Exp(shifted)
                 sum = ReduceSum(powers, last)
                 total = Log(sum)
                 stepwise = Sub(shifted, total)
                 y = Mul(direct, unit)
                 z = Mul(stepwise, unit)
               })")
      .omits("reduce_sum(")
      .given({"float[1, 2] {20, 0}"})
      .gives({"float[1, 2] {-2.0611536, -2e10}", "float[1, 2] {-2.0611536, -2e10}"});
}
