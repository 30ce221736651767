// Factors are whole numbers and scales are powers of two, so the codes have one right answer.
#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A factor and a shift for each channel join the quantization") {
  Model(19, R"(g (float[n, 37] x, float[m, 300] wide, float[37] a, float[37] b, float[300] c)
               => (uint8[] y, int8[] z) <float one = {1}, uint8 zero = {100}, float s = {0.3},
                int8 middle = {-7}> {
                 scaled = Mul(a, x)
                 shifted = Add(scaled, b)
                 y = QuantizeLinear(shifted, one, zero)
                 only_scaled = Mul(wide, c)
                 z = QuantizeLinear(only_scaled, s, middle)
               })")
      .with_weights({"a = float[37] in [-200, 200]", "b = float[37] in [-50, 50]",
                     "c = float[300] in [-60, 60]"})
      .emits("quantize_channels<uint8_t>")
      .emits("quantize_channels<int8_t>")
      .omits("multiply(")
      .given({"float[70, 37]", "float[3, 300]"})
      .matches_reference()
      .given({"float[1, 37]", "float[0, 300]"})
      .matches_reference();
}

TEST_CASE("A layer gives codes after its clamp, its residual, its activation and such lists") {
  Model(
      19,
      R"(g (uint8[n, 12] x, int8[n, 83] skip, int8[k, 83] rows, int8[12, 83] w, int8[83] a8, int8[83] b8)
               => (uint8[] clamped, int8[] added, uint8[] bent, uint8[] stretched)
               <float s = {0.015625}, uint8 z = {120}, int8 o = {3}, float low = {-1}, float high = {2},
                float half = {0.5}, float s2 = {0.03125}, float s3 = {0.0078125}, float s4 = {0.0625}> {
                 a = Cast<to = 1>(a8)
                 b = Cast<to = 1>(b8)
                 xd = DequantizeLinear(x, s, z)
                 w1 = DequantizeLinear(w, s)
                 p1 = MatMul(xd, w1)
                 c1 = Clip(p1, low, high)
                 m1 = Mul(c1, a)
                 t1 = Add(m1, b)
                 clamped = QuantizeLinear(t1, half, z)
                 residual = Cast<to = 1>(skip)
                 w2 = DequantizeLinear(w, s2)
                 p2 = MatMul(xd, w2)
                 sum = Add(p2, residual)
                 r2 = Relu(sum)
                 m2 = Mul(r2, a)
                 added = QuantizeLinear(m2, half, o)
                 w3 = DequantizeLinear(w, s3)
                 p3 = MatMul(xd, w3)
                 r3 = PRelu(p3, b)
                 bent = QuantizeLinear(r3, s4, z)
                 more = Cast<to = 1>(rows)
                 w4 = DequantizeLinear(w, s4)
                 p4 = MatMul(xd, w4)
                 sum4 = Add(p4, more)
                 stretched = QuantizeLinear(sum4, half, z)
               })")
      .with_weights({"w = int8[12, 83] in [-64, 63]", "a8 = int8[83] in [-40, 40]",
                     "b8 = int8[83] in [-9, 9]"})
      .also_without_rewrites()
      .omits("quantize<")
      .omits("quantize_channels<")
      .given({"uint8[53, 12] in [0, 255]", "int8[53, 83] in [-3, 3]", "int8[53, 83] in [-3, 3]"})
      .matches_reference()
      .given({"uint8[1, 12] in [0, 255]", "int8[1, 83] in [-3, 3]", "int8[5, 83] in [-3, 3]"})
      .matches_reference();
}
