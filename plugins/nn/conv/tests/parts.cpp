#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A block that splits and joins its channels copies none of them") {
  Model(16, R"(g (float[b, 20, h, w] x, float[32, 20, 1, 1] enter, float[32] bias,
                  float[32, 1, 1] slopes, float[32] mean, float[32] variance,
                  float[16, 16, 3, 3] step, float[20, 48, 1, 1] leave) => (float[] y) {
                 sums = Conv(x, enter, bias)
                 normal = BatchNormalization(sums, bias, mean, mean, variance)
                 active = PRelu(normal, slopes)
                 first, second = Split<axis = 1>(active)
                 third = Conv<pads = [1, 1, 1, 1]>(second, step)
                 joined = Concat<axis = 1>(third, first, second)
                 left = Conv(joined, leave)
                 sum = Add(left, x)
                 y = Tanh(sum)
               })")
      .with_weights({"enter = float[32, 20, 1, 1]", "bias = float[32]", "slopes = float[32, 1, 1]",
                     "mean = float[32]", "variance = float[32] in [1, 2]",
                     "step = float[16, 16, 3, 3] in [-0.1, 0.1]",
                     "leave = float[20, 48, 1, 1] in [-0.1, 0.1]"})
      .also_without_rewrites()
      .emits("concat_and_conv(")
      .omits("concat<")
      .omits("split")
      .omits("slice(")
      .given({"float[1, 20, 1, 1]"})
      .matches_reference()
      .given({"float[2, 20, 23, 19]"})
      .matches_reference()
      .given({"float[0, 20, 4, 4] {}"})
      .gives({"float[0, 20, 4, 4] {}"});
}

TEST_CASE("Pointwise layers read parts of several widths, which must have the same pixels") {
  Model(16, R"(g (float[b, 8, n] x, float[b, 8, m] z, float[600, 8, 1] deep, float[9, 8, 1] thin,
                  float[17, 1218, 1] u, float[17] bias,
                  float[40, 1218, 1] v) => (float[] y, float[] other) {
                 wide = Conv(x, deep)
                 negative = Neg(wide)
                 narrow = Conv(z, thin)
                 joined = Concat<axis = -2>(narrow, wide, negative, narrow)
                 sums = Conv(joined, u, bias)
                 y = Relu(sums)
                 other = Conv(joined, v)
               })")
      .with_weights({"deep = float[600, 8, 1]", "thin = float[9, 8, 1]", "u = float[17, 1218, 1]",
                     "bias = float[17]", "v = float[40, 1218, 1]"})
      .emits("concat_and_conv(")
      .omits("concat<")
      .given({"float[1, 8, 1]", "float[1, 8, 1]"})
      .matches_reference()
      .given({"float[2, 8, 150]", "float[2, 8, 150]"})
      .matches_reference()
      .given({"float[2, 8, 5]", "float[2, 8, 4]"})
      .fails("cannot concat");
}

TEST_CASE("Parts that overlap, and a Concat that others read, are copied") {
  Model(16, R"(g (float[b, 8, h, w] x, float[48, 8, 1, 1] u, float[16, 64, 1, 1] v)
               => (float[] y, float[] joined)
               <int64[1] c0 = {0}, int64[1] c1 = {1}, int64[1] c16 = {16}, int64[1] c32 = {32},
                int64[1] c48 = {48}> {
                 sums = Conv(x, u)
                 front = Slice(sums, c0, c32, c1)
                 back = Slice(sums, c16, c48, c1)
                 joined = Concat<axis = 1>(back, front)
                 y = Conv(joined, v)
               })")
      .with_weights({"u = float[48, 8, 1, 1]", "v = float[16, 64, 1, 1]"})
      .emits("slice(")
      .omits("concat_and_conv(")
      .given({"float[2, 8, 3, 5]"})
      .matches_reference();
}

TEST_CASE("A pointwise layer computes each of its slices by itself, also in 16 bits") {
  Model(16, R"(g (float[b, 8, h, w] x, float[21, 8, 1, 1] u, float[21] bias, float[5, 16, 1, 1] v,
                  float16[b, 8, h, w] half, float16[32, 8, 1, 1] p, float16[16, 32, 1, 1] q,
                  float[5, 1, 1, 1] each)
               => (float[] y, float16[] z)
               <int64[1] c0 = {0}, int64[1] c1 = {1}, int64[1] last = {-5}, int64[1] end = {999}> {
                 sums = Conv(x, u, bias)
                 front = Slice(sums, c0, last, c1)
                 back = Slice(sums, last, end, c1)
                 open = Sigmoid(back)
                 mixed = Conv(front, v)
                 both = Mul(mixed, open)
                 y = Conv<group = 5>(both, each)
                 wide = Conv(half, p)
                 first, second = Split<axis = 1>(wide)
                 joined = Concat<axis = 1>(second, first)
                 z = Conv(joined, q)
               })")
      .with_weights({"u = float[21, 8, 1, 1]", "bias = float[21]", "v = float[5, 16, 1, 1]",
                     "each = float[5, 1, 1, 1]", "p = float16[32, 8, 1, 1]",
                     "q = float16[16, 32, 1, 1]"})
      .emits(".activation = sigmoid")
      .emits("concat_and_conv(")
      .omits("split")
      .given({"float[2, 8, 3, 5]", "float16[2, 8, 3, 5]"})
      .matches_reference();
}
