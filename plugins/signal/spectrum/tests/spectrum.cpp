#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("DFT takes any length and axis at run time") {
  Model(20, R"(g (float[a, b, c, p] x, int64 length, int64 axis) => (float[] y, float[] z) {
                 y = DFT(x, length, axis)
                 z = DFT<inverse = 1>(x, length, axis)
               })")
      .given({"float[2, 12, 3, 2]", "int64 {12}", "int64 {1}"})
      .matches_reference()
      .given({"float[2, 3, 101, 2]", "int64 {101}", "int64 {-2}"})
      .matches_reference()
      .given({"float[1, 1, 3, 1] {1, 2, 7}", "int64 {2}", "int64 {2}"})
      .gives({"float[1, 1, 2, 2] {3, 0, -1, 0}", "float[1, 1, 2, 2] {1.5, 0, -0.5, 0}"})
      .given({"float[1, 1, 1, 2] {4, 2}", "int64 {2}", "int64 {0}"})
      .gives({"float[2, 1, 1, 2] {4, 2, 4, 2}", "float[2, 1, 1, 2] {2, 1, 2, 1}"})
      .given({"float[1, 1, 1, 1] {5}", "int64 {1}", "int64 {1}"})
      .gives({"float[1, 1, 1, 2] {5, 0}", "float[1, 1, 1, 2] {5, 0}"})
      .given({"float[1, 1, 4, 2]", "int64 {0}", "int64 {2}"})
      .fails("length is 0")
      .given({"float[1, 1, 4, 2]", "int64 {4}", "int64 {-1}"})
      .fails("last axis");
}

TEST_CASE("A onesided DFT and its inverse give a real signal back") {
  Model(17, R"(g (double[1, n, 1] x, int32 length) => (double[] half, double[] back) {
                 half = DFT<onesided = 1>(x)
                 back = DFT<onesided = 1, inverse = 1>(half, length)
               })")
      .given({"double[1, 4, 1] {1, 2, 3, 5}", "int32 {4}"})
      .gives({"double[1, 3, 2] {11, 0, -2, 3, -3, 0}", "double[1, 4, 1] {1, 2, 3, 5}"})
      .given({"double[1, 3, 1] {1, 2, 4}", "int32 {3}"})
      .gives({"double[1, 2, 2] {7, 0, -2, 1.7320508075688772}", "double[1, 3, 1] {1, 2, 4}"});
  Model(17, "g (float[1, 4, 2] x) => (float[] y) { y = DFT<onesided = 1>(x) }").refused("real");
  Model(17, "g (float[1, 4, 3] x) => (float[] y) { y = DFT(x) }").refused("last dim is 3");
}

TEST_CASE("STFT cuts frames, with a window or without") {
  Model(17, R"(g (float[b, n, 1] x, float[20] window) => (float[] y, float[] z)
                 <int64 step = {7}, int64 length = {16}> {
                 y = STFT(x, step, window)
                 z = STFT<onesided = 0>(x, step, , length)
               })")
      .given({"float[2, 75, 1]", "float[20]"})
      .matches_reference()
      .given({"float[1, 19, 1]", "float[20]"})
      .fails("cannot cut");
  Model(17, "g (float[b, 75] x, float[20] w) => (float[] y) <int64 s = {7}> { y = STFT(x, s, w) }")
      .infers({"float[b, 8, 11, 2]"});
}

TEST_CASE("MelWeightMatrix makes triangular filters") {
  Model(17, R"(g (int32 bands, int32 length, int32 rate, float low, float high) => (float[] y) {
                 y = MelWeightMatrix(bands, length, rate, low, high)
               })")
      .given({"int32 {80}", "int32 {400}", "int32 {16000}", "float {0}", "float {8000}"})
      .matches_reference()
      .given({"int32 {8}", "int32 {16}", "int32 {8000}", "float {0}", "float {20000}"})
      .fails("half the sample rate");
}

TEST_CASE("An empty batch has an empty spectrum, and an empty signal is padded with zeros") {
  Model(20, "g (float[b, n, 1] x, int64 length) => (float[] y) { y = DFT(x, length) }")
      .given({"float[0, 4, 1] {}", "int64 {4}"})
      .gives({"float[0, 4, 2] {}"})
      .given({"float[1, 0, 1] {}", "int64 {2}"})
      .gives({"float[1, 2, 2] {0, 0, 0, 0}"})
      .given({"float[1, 4, 1]", "int64 {9223372036854775807}"})
      .fails("must be from 1 to");
}
