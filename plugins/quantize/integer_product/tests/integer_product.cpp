#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("MatMulInteger takes any sizes, and a zero point for each column") {
  Model(
      10,
      R"(g (uint8[b, m, k] a, uint8[j, n] w, uint8 az, uint8[z] wz) => (int32[] y, int32[] plain) {
                 y = MatMulInteger(a, w, az, wz)
                 plain = MatMulInteger(a, w)
               })")
      .infers({"int32[b, m, n]", "int32[b, m, n]"})
      .given({"uint8[2, 7, 75] in [0, 255]", "uint8[75, 70] in [0, 255]", "uint8 {255}",
              "uint8[70] in [0, 255]"})
      .matches_reference()
      .given({"uint8[1, 3, 64]", "uint8[64, 300]", "uint8 {1}", "uint8[1] {200}"})
      .matches_reference()
      .given({"uint8[1, 1, 0] {}", "uint8[0, 2] {}", "uint8 {1}", "uint8[1] {2}"})
      .gives({"int32[1, 1, 2] {0, 0}", "int32[1, 1, 2] {0, 0}"})
      // 40000 * 255 * 255 wraps.
      .given({"uint8[5, 1, 40000] in [255, 255]", "uint8[40000, 1] in [255, 255]", "uint8 {254}",
              "uint8[1] {0}"})
      .gives({"int32[5, 1, 1] in [10200000, 10200000]",
              "int32[5, 1, 1] in [-1693967296, -1693967296]"})
      .given({"uint8[1, 2, 3]", "uint8[4, 2]", "uint8 {1}", "uint8[1] {2}"})
      .fails("cannot multiply")
      .given({"uint8[1, 2, 3]", "uint8[3, 2]", "uint8 {1}", "uint8[3]"})
      .fails("cannot broadcast");
}

TEST_CASE("MatMulInteger takes vectors, and a zero point for each row") {
  Model(10, R"(g (int8[2, 2] a, int8[2] v, int8[2] z) => (int32[] rows, int32[] dot) {
                 rows = MatMulInteger(a, v, z)
                 dot = MatMulInteger(v, v)
               })")
      .given({"int8[2, 2] {1, 2, 3, -128}", "int8[2] {-128, 1}", "int8[2] {1, 127}"})
      .gives({"int32[2] {1, 15617}", "int32 {16385}"});
}

TEST_CASE("MatMulInteger takes mixed signs, and zero points that broadcast in any way") {
  Model(10, R"(g (int8[b, m, k] a, uint8[c, k, n] w, int8[p, q, r] az, uint8[s, t, u] wz)
                 => (int32[] y) { y = MatMulInteger(a, w, az, wz) })")
      .given({"int8[2, 5, 9] in [-128, 127]", "uint8[2, 9, 19] in [0, 255]",
              "int8[2, 5, 1] in [-128, 127]", "uint8[2, 1, 19] in [0, 255]"})
      .matches_reference()
      .given({"int8[1, 5, 9] in [-128, 127]", "uint8[3, 9, 19] in [0, 255]",
              "int8[1, 1, 9] in [-128, 127]", "uint8[3, 9, 1] in [0, 255]"})
      .matches_reference()
      .given({"int8[2, 5, 301] in [-128, 127]", "uint8[2, 301, 19] in [0, 255]",
              "int8[2, 5, 1] in [-128, 127]", "uint8[2, 1, 19] in [0, 255]"})
      .matches_reference()
      .given({"int8[1, 5, 301] in [-128, 127]", "uint8[3, 301, 1] in [0, 255]",
              "int8[1, 1, 301] in [-128, 127]", "uint8[3, 301, 1] in [0, 255]"})
      .matches_reference();
}

TEST_CASE("MatMulInteger is exact on stacks of small matrices, past the sums that a float holds") {
  Model(10, "g (uint8[2, 1, k] a, uint8[2, k, 1] w) => (int32[] y) { y = MatMulInteger(a, w) }")
      .given({"uint8[2, 1, 255] in [255, 255]", "uint8[2, 255, 1] in [255, 255]"})
      .gives({"int32[2, 1, 1] {16581375, 16581375}"})
      .given({"uint8[2, 1, 259] in [255, 255]", "uint8[2, 259, 1] in [255, 255]"})
      .gives({"int32[2, 1, 1] {16841475, 16841475}"});
}

TEST_CASE("QLinearMatMul broadcasts its batches and scales each column") {
  Model(
      10,
      R"(g (uint8[b, 1, m, k] a, uint8[c, k, n] w, float[c, 1, n] ws, uint8[c, 1, n] wz) => (uint8[] y)
                 <float as = {0.02}, uint8 az = {120}, float ys = {1.7}, uint8 yz = {131}> {
                 y = QLinearMatMul(a, as, az, w, ws, wz, ys, yz)
               })")
      .given({"uint8[2, 1, 5, 33] in [0, 255]", "uint8[3, 33, 9] in [0, 255]",
              "float[3, 1, 9] in [0, 1]", "uint8[3, 1, 9] in [100, 150]"})
      .matches_reference();
}

TEST_CASE("QLinearMatMul takes float8") {
  Model(21, R"(g (float8e4m3fn[1, 2] a, float8e5m2[2, 2] b, float8e4m3fn az, float8e5m2 bz)
                 => (float8e4m3fn[] y) <float two = {2}, float one = {1}> {
                 y = QLinearMatMul(a, two, az, b, one, bz, one, az)
               })")
      .given({"float8e4m3fn[1, 2] {1.5, 2}", "float8e5m2[2, 2] {1, 256, -2, 256}",
              "float8e4m3fn {0}", "float8e5m2 {0}"})
      .gives_exactly({"float8e4m3fn[1, 2] {-5, 448}"});
}

TEST_CASE("ConvInteger pads with the zero point, for many filters in a group or few") {
  Model(
      10,
      R"(g (uint8[n, c, h, w] x, uint8[m, k, 3, 2] f, uint8 xz, uint8 fz) => (int32[] y, int32[] same) {
                 y = ConvInteger<group = 2, pads = [1, 0, 2, 1], strides = [1, 2], dilations = [2, 1]>(x, f, xz, fz)
                 same = ConvInteger<group = 2, auto_pad = "SAME_LOWER">(x, f)
               })")
      .given({"uint8[2, 12, 9, 11] in [0, 255]", "uint8[10, 6, 3, 2] in [0, 255]", "uint8 {77}",
              "uint8 {130}"})
      .matches_reference()
      .given({"uint8[2, 6, 9, 11] in [0, 255]", "uint8[38, 3, 3, 2] in [0, 255]", "uint8 {77}",
              "uint8 {128}"})
      .matches_reference()
      .given({"uint8[2, 6, 5, 67] in [0, 255]", "uint8[2, 3, 3, 2] in [0, 255]", "uint8 {0}",
              "uint8 {255}"})
      .matches_reference()
      .given({"uint8[2, 2, 5, 40] in [0, 255]", "uint8[4, 1, 3, 2] in [0, 255]", "uint8 {255}",
              "uint8 {1}"})
      .matches_reference()
      .given({"uint8[2, 2, 5, 9] in [0, 255]", "uint8[2, 1, 3, 2] in [0, 255]", "uint8 {9}",
              "uint8 {250}"})
      .matches_reference()
      .given({"uint8[1, 3, 5, 5]", "uint8[2, 1, 3, 2]", "uint8 {0}", "uint8 {0}"})
      .fails("cannot convolve");
}

TEST_CASE("QLinearConv has a bias and a scale for each filter, on any number of axes") {
  Model(10,
        R"(g (uint8[n, 3, t] x, uint8[n, 3, 4, 3, 5] v, uint8[5, 3, 4] f, uint8[5, 3, 2, 2, 2] g,
                  float[5] fs, int32[5] bias) => (uint8[] line, uint8[] volume)
                 <float xs = {0.01}, uint8 z = {128}, float ys = {1.3}> {
                 line = QLinearConv<strides = [3], pads = [2, 1]>(x, xs, z, f, fs, z, ys, z, bias)
                 volume = QLinearConv(v, xs, z, g, fs, z, ys, z)
               })")
      .given({"uint8[2, 3, 50] in [0, 255]", "uint8[2, 3, 4, 3, 5] in [0, 255]",
              "uint8[5, 3, 4] in [0, 255]", "uint8[5, 3, 2, 2, 2] in [0, 255]",
              "float[5] in [0, 1]", "int32[5] in [-9000, 9000]"})
      .matches_reference();
}

TEST_CASE("ConvInteger takes three axes, for many filters in a group or few") {
  Model(10, R"(g (int8[2, 4, 3, 4, w] x, int8[m, 2, 2, 2, 3] f, int8 z) => (int32[] y) {
                 y = ConvInteger<group = 2, pads = [1, 0, 1, 0, 1, 2]>(x, f, z, z)
               })")
      .given({"int8[2, 4, 3, 4, 21] in [-128, 127]", "int8[2, 2, 2, 2, 3] in [-128, 127]",
              "int8 {-7}"})
      .matches_reference()
      .given({"int8[2, 4, 3, 4, 3] in [-128, 127]", "int8[36, 2, 2, 2, 3] in [-128, 127]",
              "int8 {-7}"})
      .matches_reference();
}

TEST_CASE("ConvInteger has a zero point for each filter, but one for its input") {
  Model(
      10,
      R"(g (int8[1, 1, 2] x, int8[2, 1, 1] f, int8[2] z) => (int32[] y) { y = ConvInteger(x, f, , z) })")
      .given({"int8[1, 1, 2] {1, -2}", "int8[2, 1, 1] {5, -128}", "int8[2] {2, 127}"})
      .gives({"int32[1, 2, 2] {3, -6, -255, 510}"});
  Model(
      10,
      R"(g (int8[1, 1, 2] x, int8[2, 1, 1] f, int8[2] z) => (int32[] y) { y = ConvInteger(x, f, z) })")
      .refused("must have one element");
}
