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
