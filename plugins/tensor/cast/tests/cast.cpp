#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Cast truncates floats, and is defined beyond the range") {
  Model(13, R"(g (float[n] x) => (int32[] a, int64[] b, bool[] c) {
                 a = Cast<to = 6>(x)
                 b = Cast<to = 7>(x)
                 c = Cast<to = 9>(x)
               })")
      .infers({"int32[n]", "int64[n]", "bool[n]"})
      .given({"float[6] {-1.9, 2.9, -0.0, nan, 1e30, -inf}"})
      .gives({"int32[6] {-1, 2, 0, 0, 2147483647, -2147483648}",
              "int64[6] {-1, 2, 0, 0, 9223372036854775807, -9223372036854775808}",
              "bool[6] {1, 1, 0, 1, 1, 1}"})
      .given({"float[0] {}"})
      .gives({"int32[0] {}", "int64[0] {}", "bool[0] {}"})
      .given({"float[1000] in [-300, 300]"})
      .matches_reference();
}

TEST_CASE("Cast keeps the low bits of integers, and BitCast all bits") {
  Model(26, R"(g (int32[n] x) => (int8[] a, uint64[] b, int4[] c, uint2[] d, uint32[] e) {
                 a = Cast<to = 3>(x)
                 b = Cast<to = 13>(x)
                 c = Cast<to = 22>(x)
                 d = Cast<to = 25>(x)
                 e = BitCast<to = 12>(x)
               })")
      .given({"int32[3] {200, -1, 7}"})
      .gives({"int8[3] {-56, -1, 7}", "uint64[3] {200, 18446744073709551615, 7}",
              "int4[3] {-8, -1, 7}", "uint2[3] {0, 3, 3}", "uint32[3] {200, 4294967295, 7}"});
}

TEST_CASE("Cast to 8-bit floats follows saturate and round_mode") {
  Model(24, R"(g (float[4] x) => (float[] a, float[] b, float[] c, float[] d, float[] e) {
                 p = Cast<to = 17>(x)
                 a = Cast<to = 1>(p)
                 q = Cast<to = 19, saturate = 0>(x)
                 b = Cast<to = 1>(q)
                 r = Cast<to = 24>(x)
                 c = Cast<to = 1>(r)
                 s = Cast<to = 24, round_mode = "down">(x)
                 d = Cast<to = 1>(s)
                 t = CastLike<round_mode = "nearest">(x, s)
                 e = CastLike(t, x)
               })")
      .also_without_rewrites()
      .given({"float[4] {1.25, 3, 4, 100000}"})
      .gives_exactly({"float[4] {1.25, 3, 4, 448}", "float[4] {1.25, 3, 4, inf}",
                      "float[4] {2, 4, 4, 131072}", "float[4] {1, 2, 4, 65536}",
                      "float[4] {1, 4, 4, 131072}"});
}

TEST_CASE("Cast to float16 rounds to even, in whole vectors and in the rest") {
  Model(13, "g (float[9] x) => (float[] y) { t = Cast<to = 10>(x) y = Cast<to = 1>(t) }")
      .given({"float[9] {2049, 2051, 65519, 65520, -inf, nan, 1e-9, 0.5, 2051}"})
      .gives_exactly({"float[9] {2048, 2052, 65504, inf, -inf, nan, 0, 0.5, 2052}"});
}

TEST_CASE("Cast reads and writes strings") {
  Model(13, R"(g (string[n] s) => (float[] x, int64[] i, string[] a, string[] b) {
                 x = Cast<to = 1>(s)
                 i = Cast<to = 7>(s)
                 a = Cast<to = 8>(x)
                 b = Cast<to = 8>(i)
               })")
      .given({R"(string[4] {"100.5", "+Inf", "-1E2", "9007199254740993"})"})
      .gives({"float[4] {100.5, inf, -100, 9007199254740992}",
              "int64[4] {100, 9223372036854775807, -100, 9007199254740993}",
              R"(string[4] {"100.5", "INF", "-100", "9.0071993e+15"})",
              R"(string[4] {"100", "9223372036854775807", "-100", "9007199254740993"})"})
      .given({R"(string[1] {"twelve"})"})
      .fails("cannot cast the string \"twelve\"");
}

TEST_CASE("Cast folds constants, and sizes on their way through float") {
  Model(13, R"(g (float[n] x) => (int64[] half, int32[] low) {
                 size = Shape(x)
                 real = Cast<to = 1>(size)
                 two = Constant<value = float {2}>()
                 quotient = Div(real, two)
                 half = Cast<to = 7>(quotient)
                 big = Constant<value = int64[1] {9007199254740993}>()
                 low = Cast<to = 6>(big)
               })")
      .omits("cast<int")
      .given({"float[7]"})
      .gives({"int64[1] {3}", "int32[1] {1}"});
}

TEST_CASE("Cast does not widen a large weight") {
  const char* graph = "g (float16[n] w) => (float[] y) { y = Cast<to = 1>(w) }";
  Model(13, graph).with_weights({"w = float16[5000]"}).emits("cast<float>(");
  Model(13, graph).with_weights({"w = float16[50]"}).omits("cast<float>(");
}

TEST_CASE("Only a round trip that loses nothing is dropped") {
  Model(13, "g (float16[n] x) => (float16[] y) { t = Cast<to = 1>(x) y = Cast<to = 10>(t) }")
      .also_without_rewrites()
      .omits("cast<float>(")
      .given({"float16[3] {65504, -0.125, nan}"})
      .gives_exactly({"float16[3] {65504, -0.125, nan}"});
  Model(13, "g (float[n] x) => (float[] y) { t = Cast<to = 10>(x) y = Cast<to = 1>(t) }")
      .emits("cast<Float16>(");
  Model(13, "g (int32[n] x) => (int32[] y) { t = Cast<to = 1>(x) y = Cast<to = 6>(t) }")
      .emits("cast<float>(");
}

TEST_CASE("Cast checks its target") {
  Model(1, R"(g (float[2] x) => (double[] y) { y = Cast<to = "DOUBLE">(x) })")
      .infers({"double[2]"});
  Model(13, "g (float[2] x) => (float[] y) { y = Cast<to = 99>(x) }").refused("99");
  Model(26, "g (float[2] x) => (int64[] y) { y = BitCast<to = 7>(x) }")
      .refused("widths must be equal");
}

TEST_CASE("Long runs of 16-bit floats cast through floats") {
  Model(21, R"(g (float16[n] x, int64[n] i) => (int64[] a, bool[] b, float16[] c, double[] d) {
                 a = Cast<to = 7>(x)
                 b = Cast<to = 9>(x)
                 c = Cast<to = 10>(i)
                 d = Cast<to = 11>(x)
               })")
      .given({"float16[2100] in [-99, 99]", "int64[2100] in [-60000, 60000]"})
      .matches_reference();
}

TEST_CASE("The 6-bit floats round to even and saturate") {
  Model(28, R"(g (float[n] x) => (float[] fine, float[] wide) {
                 a = Cast<to = 27>(x)
                 b = Cast<to = 28>(x)
                 fine = Cast<to = 1>(a)
                 wide = Cast<to = 1>(b)
               })")
      .given({"float[8] {0.0625, 0.1875, -1.0625, 3.125, 7.5, 26, -1000, 0.03125}"})
      .matches_reference()
      .given({"float[400] in [-9, 9]"})
      .matches_reference();
}
