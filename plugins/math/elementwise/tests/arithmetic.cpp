#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Operands broadcast along any axes") {
  Model model(
      14, R"(g (float[a, b, c] x, float[d, e, f] z) => (float[] s, float[] q, bool[] l, float[] w) {
                       s = Sub(x, z)
                       q = Mean(x, z, s)
                       l = Less(x, z)
                       w = Where(l, z, x)
                     })");
  model.emits("subtract(ctx, x, z)");
  for (const char* other : {"float[3, 70, 49]", "float[1, 1, 49]", "float[1, 70, 1]",
                            "float[3, 1, 49]", "float[3, 1, 1]", "float[1, 1, 1]"}) {
    model.given({"float[3, 70, 49]", other}).matches_reference();
  }
  model.given({"float[2, 1, 2500]", "float[1, 3, 1]"}).matches_reference();
  model.given({"float[1, 900, 1]", "float[2, 1, 3]"}).matches_reference();
  model.given({"float[2, 0, 3]", "float[2, 1, 1]"}).matches_reference();
  model.given({"float[1, 1, 3]", "float[1, 1, 2]"}).fails("broadcast");
}

TEST_CASE("Integers wrap around, and division by zero is an error") {
  Model(
      14,
      R"(g (int32[n] a, int32[n] b) => (int32[] s, int32[] p, int32[] q, int32[] m, int32[] r, int32[] v, int32[] w) {
                 s = Add(a, b)
                 p = Mul(a, b)
                 q = Div(a, b)
                 m = Mod(a, b)
                 r = Mod<fmod = 1>(a, b)
                 v = Abs(a)
                 w = Pow(b, a)
               })")
      .given({"int32[3] {-2147483648, -7, 7}", "int32[3] {-1, 2, -2}"})
      .gives({"int32[3] {2147483647, -5, 5}", "int32[3] {-2147483648, -14, -14}",
              "int32[3] {-2147483648, -3, -3}", "int32[3] {0, 1, -1}", "int32[3] {0, -1, 1}",
              "int32[3] {-2147483648, 7, 7}", "int32[3] {1, 0, -128}"})
      .given({"int32[1] {1}", "int32[1] {0}"})
      .fails("integer division by zero");
}

TEST_CASE("Powers, shifts and bits are exact") {
  Model(
      18,
      R"(g (int64[1] a, int64[1] b, uint8[3] x, uint8[3] n) => (int64[] p, uint8[] l, uint8[] r, uint8[] m) {
                 p = Pow(a, b)
                 l = BitShift<direction = "LEFT">(x, n)
                 r = BitShift<direction = "RIGHT">(x, n)
                 inverted = BitwiseNot(x)
                 m = BitwiseXor(inverted, n)
               })")
      .given({"int64[1] {3}", "int64[1] {39}", "uint8[3] {129, 255, 255}", "uint8[3] {1, 8, 33}"})
      .gives({"int64[1] {4052555153018976267}", "uint8[3] {2, 0, 0}", "uint8[3] {64, 0, 0}",
              "uint8[3] {127, 8, 33}"});
}

TEST_CASE("Whole powers of floats are whole, and large integers round once") {
  Model(18, R"(g (float[16] x, float[16] y, int64[5] n) => (float[] p, double[] d) {
                 p = Pow(x, y)
                 d = Cast<to = 11>(n)
               })")
      .given({"float[16] {2, 3, 10, 7, 0.5, 16, 81, 4095, 2, 2, 1, 255, 1.5, 9, 2, 2}",
              "float[16] {3, 15, 7, 8, -20, 0.25, 0.5, 2, -2, 0, 1e30, 3, 2, 1.5, 128, -151}",
              "int64[5] {0, -1, 9007199254740995, -9223372036854775808, 9223372036854775807}"})
      .gives_exactly({"float[16] {8, 14348907, 1e7, 5764801, 1048576, 2, 9, 16769025, 0.25, 1, 1, "
                      "16581375, 2.25, 27, inf, 0}",
                      "double[5] {0, -1, 9007199254740996, -9223372036854775808, "
                      "9223372036854775808}"});
}

TEST_CASE("A power or a sine does not depend on the numbers beside it") {
  // The square of each odd number from 4097 lies halfway between two floats.
  Model(18, R"(g (float[16] a, float[16] b, float y) => (bool[] p, bool[] s) {
                 power_a = Pow(a, y)
                 power_b = Pow(b, y)
                 p = Equal(power_a, power_b)
                 sine_a = Sin(a)
                 sine_b = Sin(b)
                 s = Equal(sine_a, sine_b)
               })")
      .given({"float[16] {1, 4097, 4099, 4101, 4103, 4105, 4107, 4109, "
              "1, 4111, 4113, 4115, 4117, 4119, 4121, 4123}",
              "float[16] {-1e6, 4097, 4099, 4101, 4103, 4105, 4107, 4109, "
              "-1e6, 4111, 4113, 4115, 4117, 4119, 4121, 4123}",
              "float {2}"})
      .gives_exactly({"bool[16] {0, 1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1}",
                      "bool[16] {0, 1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1}"});
}

TEST_CASE("A NaN comes through Min, Max, Relu and Clip") {
  Model(
      13,
      R"(g (float[3] a, float[3] b, float low, float high) => (float[] l, float[] h, float[] r, float[] c, float[] u) {
                 l = Min(a, b)
                 h = Max(a, b)
                 r = Relu(a)
                 c = Clip(a, low, high)
                 u = Clip(a, , high)
               })")
      .given({"float[3] {nan, 5, -2}", "float[3] {0, nan, 3}", "float {2}", "float {1}"})
      .gives({"float[3] {nan, nan, -2}", "float[3] {nan, nan, 3}", "float[3] {nan, 5, 0}",
              "float[3] {nan, 1, 1}", "float[3] {nan, 1, -2}"});
}

TEST_CASE("Strings compare and are chosen, with broadcasting") {
  Model(19, R"(g (string[2, 1] a, string[2] b) => (bool[] e, string[] w) {
                 e = Equal(a, b)
                 n = Not(e)
                 w = Where(n, b, a)
               })")
      .given({R"(string[2, 1] {"x", "y"})", R"(string[2] {"y", ""})"})
      .gives({"bool[2, 2] {0, 0, 1, 0}", R"(string[2, 2] {"y", "", "y", ""})"});
}

TEST_CASE("Old opsets line the second operand up at an axis") {
  Model(6, R"(g (float[2, 2] a, float[2] b) => (float[] s, float[] p) {
                s = Add<broadcast = 1, axis = 0>(a, b)
                p = Mul<broadcast = 1>(a, b)
              })")
      .also_without_rewrites()
      .given({"float[2, 2] {1, 2, 3, 4}", "float[2] {10, 20}"})
      .gives({"float[2, 2] {11, 12, 23, 24}", "float[2, 2] {10, 40, 30, 80}"});
}

TEST_CASE("Arithmetic on sizes leaves no kernel") {
  Model(13, R"(g (float[n] x) => (int64[] padded, int64[] scaled, int64[] big)
                 <int64 seven = {7}, int64 minus = {-1}, int64 huge = {9007199254740993}> {
                 size = Shape(x)
                 rest = Mod(size, seven)
                 gap = Sub(seven, rest)
                 padding = Mod(gap, seven)
                 sum = Add(size, padding)
                 unset = Equal(size, minus)
                 padded = Where(unset, seven, sum)
                 real = Cast<to = 1>(size)
                 factor = Constant<value = float {1.5}>()
                 product = Mul(real, factor)
                 whole = Ceil(product)
                 scaled = Cast<to = 7>(whole)
                 big = Div(huge, minus)
               })")
      .omits("arithmetic.hpp")
      .omits("logic.hpp")
      .omits("math::")
      .given({"float[9]"})
      .gives({"int64[1] {14}", "int64[1] {14}", "int64 {-9007199254740993}"})
      .given({"float[14]"})
      .gives({"int64[1] {14}", "int64[1] {21}", "int64 {-9007199254740993}"});
}

TEST_CASE("Small float constants fold") {
  Model(13, R"(g (float[n] x) => (float[] y) {
                 depth = Constant<value = float[1] {64}>()
                 root = Sqrt(depth)
                 scale = Reciprocal(root)
                 y = Mul(x, scale)
               })")
      .emits("0.125F)");
}

TEST_CASE("Operands and attributes that cannot work are refused") {
  Model(13, "g (float[2] a, float[3] b) => (float[] y) { y = Add(a, b) }")
      .refused("cannot broadcast");
  Model(13, "g (float[2] a) => (float[] y) { y = Clip(a, a) }").refused("one element");
  Model(11, R"(g (uint8[2] a) => (uint8[] y) { y = BitShift<direction = "UP">(a, a) })")
      .refused("LEFT or RIGHT");
  Model(6, "g (float[2, 2] a) => (float[] y) { y = Add<broadcast = 1, axis = 1>(a, a) }")
      .refused("does not fit");
}

TEST_CASE("16-bit floats go through floats in blocks, whatever broadcasts") {
  Model(21, R"(g (float16[m, n] x, float16[p, q] z) => (float16[] a, float16[] b, bool[] c) {
                 c = Less(x, z)
                 sum = Add(x, z)
                 a = Where(c, sum, z)
                 b = PRelu(x, z)
               })")
      .given({"float16[3, 301]", "float16[3, 301]"})
      .matches_reference()
      .given({"float16[90, 7]", "float16[1, 7]"})
      .matches_reference()
      .given({"float16[5, 700]", "float16[5, 1]"})
      .matches_reference()
      .given({"float16[0, 3]", "float16[1, 1]"})
      .matches_reference();
}

TEST_CASE("LeakyRelu chooses without a branch, and keeps the special values") {
  Model(16, R"(g (float[n] x) => (float[] y, float[] signs) {
                 y = LeakyRelu<alpha = 0.5>(x)
                 signs = Reciprocal(y)
               })")
      .given({"float[6] {nan, inf, -inf, -0.0, 0, -4}"})
      .gives_exactly(
          {"float[6] {nan, inf, -inf, 0, 0, -2}", "float[6] {nan, 0, 0, -inf, inf, -0.5}"});
}

TEST_CASE("Quotients of 32-bit integers are exact at the ends of the range") {
  Model(14, R"(g (int32[n] a, int32[n] b, uint32[m] c, uint32[m] d) => (int32[] y, uint32[] z) {
                 y = Div(a, b)
                 z = Div(c, d)
               })")
      .given({"int32[4] {-2147483648, 2147483646, -7, 2147483647}",
              "int32[4] {-1, 2147483647, 2, 1}", "uint32[2] {4294967295, 4294967294}",
              "uint32[2] {1, 4294967295}"})
      .gives({"int32[4] {-2147483648, 0, -3, 2147483647}", "uint32[2] {4294967295, 0}"})
      .given({"int32[99] in [-2000000000, 2000000000]", "int32[99] in [1, 999]",
              "uint32[99] in [0, 4000000000]", "uint32[99] in [1, 9]"})
      .matches_reference();
}
