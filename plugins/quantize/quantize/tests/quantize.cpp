#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("QuantizeLinear rounds ties to even before it adds the zero point, and saturates") {
  Model(
      21,
      R"(g (float[n] x, float s, uint8 u, int16 w) => (uint8[] a, int16[] b, uint8[] c, float[] d) {
                 a = QuantizeLinear(x, s, u)
                 b = QuantizeLinear(x, s, w)
                 c = QuantizeLinear(x, s)
                 d = DequantizeLinear(a, s, u)
               })")
      .infers({"uint8[n]", "int16[n]", "uint8[n]", "float[n]"})
      .given(
          {"float[8] {1, 3, -1, -3, 1e9, -1e9, inf, -inf}", "float {2}", "uint8 {3}", "int16 {-1}"})
      .gives_exactly({"uint8[8] {3, 5, 3, 1, 255, 0, 255, 0}",
                      "int16[8] {-1, 1, -1, -3, 32767, -32768, 32767, -32768}",
                      "uint8[8] {0, 2, 0, 0, 255, 0, 255, 0}",
                      "float[8] {0, 4, 0, -4, 504, -6, 504, -6}"})
      .given({"float[9001]", "float {0.005}", "uint8 {100}", "int16 {7}"})
      .matches_reference()
      .given({"float[0] {}", "float {1}", "uint8 {0}", "int16 {0}"})
      .gives({"uint8[0] {}", "int16[0] {}", "uint8[0] {}", "float[0] {}"});
}

TEST_CASE("Scales run along an axis") {
  Model(21, R"(g (float[a, b, c] x, float[n] s, int8[m] z) => (int8[] q, float[] y) {
                 q = QuantizeLinear<axis = -2>(x, s, z)
                 y = DequantizeLinear(q, s, z)
               })")
      .given({"float[2, 3, 37] in [-50, 50]", "float[3] in [1, 2]", "int8[3]"})
      .matches_reference()
      .given({"float[3, 70, 1] in [-50, 50]", "float[70] in [1, 2]", "int8[70]"})
      .matches_reference()
      .given({"float[2, 3, 4]", "float[4]", "int8[4]"})
      .fails("have the shape [4], not [3]")
      .given({"float[2, 3, 4]", "float[3]", "int8[2]"})
      .fails("2 zero points for 3 scales");
}

TEST_CASE("Blocks share a scale, and the last may be short") {
  Model(
      21,
      R"(g (float[a, b, c] x, float[a, n, c] s, uint8[a, n, c] z) => (uint8[] q, float[] y, float[] v) {
                 q = QuantizeLinear<block_size = 4>(x, s, z)
                 y = DequantizeLinear<block_size = 4>(q, s, z)
                 v = DequantizeLinear<block_size = 4>(q, s)
               })")
      .given({"float[2, 10, 19] in [-9, 200]", "float[2, 3, 19] in [1, 2]", "uint8[2, 3, 19]"})
      .matches_reference()
      .given({"float[3, 9, 1] in [-9, 200]", "float[3, 3, 1] in [1, 2]", "uint8[3, 3, 1]"})
      .matches_reference()
      .given({"float[1, 9, 1]", "float[1, 2, 1]", "uint8[1, 2, 1]"})
      .fails("not [1, 3, 1]");
}

TEST_CASE("The narrow types saturate at their own limits") {
  Model(25, R"(g (float[5] x) => (float[] i4, float[] u2, float[] f4, float[] f8, float[] open)
                 <float one = {1}> {
                 a = QuantizeLinear<output_dtype = 22>(x, one)
                 b = QuantizeLinear<output_dtype = 25>(x, one)
                 c = QuantizeLinear<output_dtype = 23>(x, one)
                 d = QuantizeLinear<output_dtype = 17>(x, one)
                 e = QuantizeLinear<output_dtype = 19, saturate = 0>(x, one)
                 i4 = DequantizeLinear(a, one)
                 u2 = DequantizeLinear(b, one)
                 f4 = DequantizeLinear(c, one)
                 f8 = DequantizeLinear(d, one)
                 open = DequantizeLinear(e, one)
               })")
      .given({"float[5] {-100000, -1.5, 2.5, 5.25, 100000}"})
      .gives_exactly({"float[5] {-8, -2, 2, 5, 7}", "float[5] {0, 0, 2, 3, 3}",
                      "float[5] {-6, -1.5, 2, 6, 6}", "float[5] {-448, -1.5, 2.5, 5, 448}",
                      "float[5] {-inf, -1.5, 2.5, 5, inf}"});
}

TEST_CASE("The division has the scale's precision, or the one that is asked for") {
  // 4096 / 1.5 is 2730.67, and float16 counts in twos there.
  Model(23, R"(g (float16 x, float16 s, int32 i) => (int16 half, int16 full, float16 y, float z) {
                 half = QuantizeLinear<output_dtype = 5>(x, s)
                 full = QuantizeLinear<output_dtype = 5, precision = 1>(x, s)
                 y = DequantizeLinear(half, s)
                 z = DequantizeLinear<output_dtype = 1>(i, s)
               })")
      .given({"float16 {4096}", "float16 {1.5}", "int32 {-2147483648}"})
      .gives_exactly({"int16 {2730}", "int16 {2731}", "float16 {4096}", "float {-3221225472}"});
}

TEST_CASE("DynamicQuantizeLinear covers the data and zero") {
  Model(11,
        "g (float[n] x) => (uint8[] y, float s, uint8 z) { y, s, z = DynamicQuantizeLinear(x) }")
      .given({"float[1000]"})
      .matches_reference()
      .given({"float[70] in [-9, -2]"})
      .matches_reference()
      .given({"float[3] in [2, 9]"})
      .matches_reference()
      .given({"float[2] {0, 0}"})
      .gives({"uint8[2] {0, 0}", "float {1}", "uint8 {0}"});
}

TEST_CASE("Scales and types that cannot fit are refused") {
  Model(21, "g (float[2, 3] x, float[2] s) => (uint8[] y) { y = QuantizeLinear(x, s) }")
      .refused("the shape [3]");
  Model(21, "g (float x, int8 z) => (int8 y) { y = QuantizeLinear<output_dtype = 2>(x, x, z) }")
      .refused("but the zero point is int8");
  Model(21, "g (float x) => (int64 y) { y = QuantizeLinear<output_dtype = 7>(x, x) }")
      .refused("cannot be int64");
}

TEST_CASE("Float16 is quantized and dequantized in whole runs") {
  Model(21, R"(g (float16[m, 3] x, float16[3] scale, int8[3] zero) => (int8[] q, float16[] y) {
                 q = QuantizeLinear(x, scale, zero)
                 y = DequantizeLinear(q, scale, zero)
               })")
      .given({"float16[2, 3] {-6.3, 2.24, 5, 0.75, -9, 7}", "float16[3] {0.5, 0.03125, 2}",
              "int8[3] {1, -2, 0}"})
      .gives_exactly(
          {"int8[2, 3] {-12, 70, 2, 3, -128, 4}", "float16[2, 3] {-6.5, 2.25, 4, 1, -3.9375, 8}"});
}

TEST_CASE("A NaN takes an end of the range") {
  Model(21,
        R"(g (float[n] x) => (uint8[] y, int8[] z) <float s = {1}, uint8 u = {9}, int8 i = {9}> {
                 y = QuantizeLinear(x, s, u)
                 z = QuantizeLinear(x, s, i)
               })")
      .given({"float[3] {nan, inf, -inf}"})
      .gives({"uint8[3] {255, 255, 0}", "int8[3] {127, 127, -128}"});
}
