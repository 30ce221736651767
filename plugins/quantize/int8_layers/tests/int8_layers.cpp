// Scales are powers of two wherever codes are compared with those of a float reference, which is
// then exact. Weights for ONNX Runtime's integer ops keep to 7 bits, as it saturates under AVX2.
#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A residual block in QDQ form stays in 8 bits, with the channels last") {
  Model(19, R"(g (float[n, 3, h, w] x, int8[20, 3, 3, 3] w1, int32[20] b1, uint8[20, 20, 1, 1] w2,
                  float[20] b2, int8[20, 1, 3, 3] w3) => (uint8[] y, int8[] z)
               <float sx = {0.0078125}, uint8 zx = {130}, float sw = {0.015625}, uint8 zw = {125},
                float sb = {0.0001220703125}, float s1 = {0.0625}, uint8 z1 = {10},
                float s2 = {0.25}, int8 z2 = {-3}, int8 z3 = {2}> {
                 xq = QuantizeLinear(x, sx, zx)
                 xd = DequantizeLinear(xq, sx, zx)
                 w1d = DequantizeLinear(w1, sw)
                 b1d = DequantizeLinear(b1, sb)
                 c1 = Conv<pads = [1, 1, 1, 1], strides = [2, 1]>(xd, w1d, b1d)
                 r1 = Relu(c1)
                 q1 = QuantizeLinear(r1, s1, z1)
                 d1 = DequantizeLinear(q1, s1, z1)
                 p = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(d1)
                 pq = QuantizeLinear(p, s1, z1)
                 pd = DequantizeLinear(pq, s1, z1)
                 w2d = DequantizeLinear(w2, sw, zw)
                 c2 = Conv(pd, w2d, b2)
                 q2 = QuantizeLinear(c2, s2, z2)
                 d2 = DequantizeLinear(q2, s2, z2)
                 sum = Add(d2, pd)
                 r2 = Relu(sum)
                 y = QuantizeLinear(r2, s2, z1)
                 w3d = DequantizeLinear(w3, sw, z3)
                 c3 = Conv<group = 20, pads = [2, 1, 2, 1], dilations = [2, 1]>(d2, w3d)
                 q3 = QuantizeLinear(c3, s2, z2)
                 d3 = DequantizeLinear(q3, s2, z2)
                 joined = Concat<axis = 1>(d3, pd)
                 z = QuantizeLinear(joined, s2, z2)
               })")
      .with_weights(
          {"w1 = int8[20, 3, 3, 3] in [-128, 127]", "b1 = int32[20] in [-9999, 9999]",
           "w2 = uint8[20, 20, 1, 1] in [0, 255]",
           "b2 = float[20] {1, 2, 3, 4, 5, 6, 7, 8, 9, 0, -1, -2, -3, -4, 1, 2, 3, 4, 5, 6}",
           "w3 = int8[20, 1, 3, 3] in [-128, 127]"})
      .also_without_rewrites()
      .emits("quantized_conv<uint8_t>")
      .emits("quantized_conv<int8_t>")
      .emits("quantized_elementwise<uint8_t>")
      .omits("dequantize(")
      .given({"float[2, 3, 29, 18]"})
      .matches_reference()
      .given({"float[1, 3, 1, 1]"})
      .matches_reference();
}

TEST_CASE("QLinearConv and QLinearMatMul round as ONNX Runtime does") {
  Model(17, R"(g (uint8[n, 12, h, w] x, uint8[n, 12, w] line, uint8[h, 300] rows,
                  int8[83, 12, 3, 2] w1, float[83] s1, int8[83] z1, int32[83] b1,
                  int8[32, 6, 3, 3] w2, int8[5, 12, 3] w3, int8[300, 83] w4)
               => (uint8[] y1, uint8[] y2, uint8[] y3, uint8[] y4)
               <float s = {0.021}, uint8 z = {99}, float t = {7.3}, int8 o = {0}, int8 p = {3},
                float u = {0.57}> {
                 y1 = QLinearConv<auto_pad = "SAME_UPPER">(x, s, z, w1, s1, z1, t, z, b1)
                 y2 = QLinearConv<group = 2, strides = [2, 2]>(x, s, z, w2, u, p, t, z)
                 y3 = QLinearConv<dilations = [2], pads = [1, 3]>(line, s, z, w3, u, o, t, z)
                 y4 = QLinearMatMul(rows, s, z, w4, s1, z1, t, z)
               })")
      .with_weights({"w1 = int8[83, 12, 3, 2] in [-64, 63]", "s1 = float[83] in [0.1, 1]",
                     "z1 = int8[83] in [0, 0]", "b1 = int32[83] in [-9999, 9999]",
                     "w2 = int8[32, 6, 3, 3] in [-64, 63]", "w3 = int8[5, 12, 3] in [-64, 63]",
                     "w4 = int8[300, 83] in [-64, 63]"})
      .also_without_rewrites()
      .omits("qlinear_")
      .given({"uint8[2, 12, 17, 9] in [0, 255]", "uint8[2, 12, 9] in [0, 255]",
              "uint8[17, 300] in [0, 255]"})
      .matches_reference();
}

TEST_CASE("Dynamic quantization takes its scale, bias, residual and activation in one step") {
  Model(17, R"(g (float[b, n, k] x, float[b, n, 83] r, float[1, 4, n, 6] image, int8[2050, 83] w,
                  float[83] s, int8[83] z, float[83] t, uint8[7, 4, 3, 3] f, float[7, 1, 1] c)
               => (float[] y, float[] map) <float fs = {0.01}, uint8 fz = {117}> {
                 xq, xs, xz = DynamicQuantizeLinear(x)
                 sums = MatMulInteger(xq, w, xz, z)
                 real = Cast<to = 1>(sums)
                 factor = Mul(xs, s)
                 scaled = Mul(real, factor)
                 shifted = Add(t, scaled)
                 sum = Add(shifted, r)
                 y = Tanh(sum)
                 iq, is, iz = DynamicQuantizeLinear(image)
                 windows = ConvInteger<pads = [1, 1, 1, 1]>(iq, f, iz, fz)
                 wide = Cast<to = 1>(windows)
                 step = Mul(fs, is)
                 plain = Mul(step, wide)
                 map = Add(plain, c)
               })")
      .with_weights({"w = int8[2050, 83] in [-64, 63]", "s = float[83] in [0.0005, 0.001]",
                     "z = int8[83] in [-9, 9]", "t = float[83]",
                     "f = uint8[7, 4, 3, 3] in [0, 255]", "c = float[7, 1, 1]"})
      .also_without_rewrites()
      .emits(".residual =")
      .emits(".activation =")
      .omits("_integer(")
      .omits("add(ctx")
      .given({"float[1, 1, 2050]", "float[1, 1, 83]", "float[1, 4, 1, 6]"})
      .matches_reference()
      .given({"float[2, 130, 2050]", "float[2, 130, 83]", "float[1, 4, 130, 6]"})
      .matches_reference()
      .given({"float[0, 1, 2050] {}", "float[0, 1, 83] {}", "float[1, 4, 1, 6]"})
      .matches_reference()
      .given({"float[1, 1, 2049]", "float[1, 1, 83]", "float[1, 4, 1, 6]"})
      .fails("cannot multiply");
}

TEST_CASE("Weights at run time, and a scale for each row, make no 8-bit layer") {
  Model(17,
        R"(g (uint8[3, 4] x, int8[4, 3] w, int8[4, 3] v, float[3, 1] rows) => (uint8[] y, float[] z)
               <float s = {0.5}, float t = {16}, uint8 u = {99}, int8 o = {0}> {
                 y = QLinearMatMul(x, s, u, v, s, o, t, u)
                 sums = MatMulInteger(x, w)
                 real = Cast<to = 1>(sums)
                 z = Mul(real, rows)
               })")
      .with_weights({"w = int8[4, 3] in [-64, 63]", "rows = float[3, 1]"})
      .omits("quantized_linear")
      .given({"uint8[3, 4] in [0, 255]", "int8[4, 3] in [-64, 63]"})
      .matches_reference();
}

TEST_CASE("Floats stay where another step needs them, or a scale varies along an axis") {
  Model(17, R"(g (uint8[1, 2, 3] x, float[1, 3, 2] other, int8[3, 3] w)
               => (float[] product, uint8[] a, uint8[] b, uint8[] c)
               <float s = {0.5}, float[3] each = {0.5, 1, 2}, uint8[3] zeros = {1, 2, 3}> {
                 xd = DequantizeLinear(x, s)
                 wd = DequantizeLinear(w, s)
                 product = MatMul(xd, wd)
                 a = QuantizeLinear(product, s)
                 turned = Transpose<perm = [0, 2, 1]>(other)
                 joined = Concat<axis = 1>(xd, turned)
                 b = QuantizeLinear(joined, s)
                 c = QuantizeLinear<axis = 2>(turned, each, zeros)
               })")
      .with_weights({"w = int8[3, 3] in [-2, 9]"})
      .omits("quantized_linear<")
      .omits("quantized_elementwise")
      .given({"uint8[1, 2, 3]", "float[1, 3, 2] in [0, 50]"})
      .matches_reference();
}

TEST_CASE("The largest products do not saturate") {
  Model(17, R"(g (uint8[1, 4] x, int8[4, 2] w) => (float[] y) <float one = {1}> {
                 xd = DequantizeLinear(x, one)
                 wd = DequantizeLinear(w, one)
                 y = MatMul(xd, wd)
               })")
      .with_weights({"w = int8[4, 2] {127, -128, 127, -128, 127, -128, 127, -128}"})
      .emits("quantized_linear(")
      .given({"uint8[1, 4] {255, 255, 255, 255}"})
      .gives_exactly({"float[1, 2] {129540, -130560}"});
}

TEST_CASE("A table is gathered before it is dequantized, and a bias keeps a scale of its own") {
  Model(17, R"(g (int64[n] i, int8[50, 9] table, int8[6, 9] w, float[6] sw, int32[6] c)
               => (float[] y) <float s = {0.02}, int8 z = {-7}, float sc = {0.37}> {
                 wide = DequantizeLinear(table, s, z)
                 rows = Gather(wide, i)
                 wd = DequantizeLinear<axis = 0>(w, sw)
                 cd = DequantizeLinear(c, sc)
                 y = Gemm<transB = 1>(rows, wd, cd)
               })")
      .with_weights({"table = int8[50, 9] in [-128, 127]", "w = int8[6, 9] in [-128, 127]",
                     "sw = float[6]", "c = int32[6] in [-99, 99]"})
      .also_without_rewrites()
      .emits("quantized_linear(")
      .given({"int64[8] in [-50, 49]"})
      .matches_reference();
}

TEST_CASE("What the 8-bit kernels cannot express stays in floats") {
  Model(17, R"(g (uint8[3, 6] x, uint8[1, 1, 4] line, int8[6, 6] w, float[6] sw)
               => (float[] y, float[] largest, uint8[] codes)
               <float s = {0.5}, float negative = {-0.5}, uint8 z = {3}> {
                 xd = DequantizeLinear(x, s)
                 by_input = DequantizeLinear<axis = 0>(w, sw)
                 y = MatMul(xd, by_input)
                 reversed = DequantizeLinear(line, negative)
                 largest = MaxPool<kernel_shape = [2]>(reversed)
                 codes = QuantizeLinear(xd, s, z)
               })")
      .with_weights({"w = int8[6, 6] in [-128, 127]", "sw = float[6]"})
      .omits("quantized_linear")
      .given({"uint8[3, 6] in [0, 255]", "uint8[1, 1, 4] in [0, 255]"})
      .matches_reference();
}

TEST_CASE("A bias at the end of int32 does not wrap with the sums") {
  Model(19, R"(g (uint8[n, 2] x) => (float[] y)
               <int8[2, 2] w = {100, -100, 100, -100}, int32[2] b = {2147483647, -2147483647},
                float one = {1}, float tiny = {0.0000009536743164062}> {
                 xd = DequantizeLinear(x, one)
                 wd = DequantizeLinear(w, tiny)
                 bd = DequantizeLinear(b, tiny)
                 y = Gemm(xd, wd, bd)
               })")
      .emits("quantized_linear")
      .given({"uint8[1, 2] {200, 200}"})
      .matches_reference();
}

TEST_CASE("An 8-bit Gemm's C does not stretch the product") {
  Model(17, R"(g (uint8[n, 8] x, int8[8, 4] w, float[m, 4] c) => (float[] y) <float s = {0.5}> {
                 xd = DequantizeLinear(x, s)
                 wd = DequantizeLinear(w, s)
                 y = Gemm(xd, wd, c)
               })")
      .with_weights({"w = int8[8, 4] in [-64, 63]"})
      .emits("quantized_linear")
      .given({"uint8[3, 8]", "float[1, 4]"})
      .matches_reference()
      .given({"uint8[1, 8]", "float[3, 4]"})
      .fails("the rows of Gemm's C");
}

TEST_CASE("Depthwise layers on bytes have windows of any size, and any layer three axes") {
  Model(17, R"(g (uint8[n, 37, h, w] x, uint8[n, 16, d, h, w] clip, uint8[37, 1, 3, 3] three,
                  uint8[37, 1, 5, 5] five, uint8[37, 1, 17, 17] wide, uint8[16, 1, 2, 3, 3] deep,
                  uint8[5, 16, 3, 1, 2] dense)
               => (uint8[] a, uint8[] b, uint8[] c, uint8[] e, uint8[] f, uint8[] i)
               <float s = {0.5}, uint8 z = {99}, uint8 zw = {120}, float t = {256}, float u = {1024}> {
                 a = QLinearConv<group = 37, pads = [1, 1, 1, 1]>(x, s, z, three, s, zw, t, z)
                 b = QLinearConv<group = 37, pads = [1, 1, 1, 1], strides = [2, 2]>(
                     x, s, z, three, s, zw, t, z)
                 c = QLinearConv<group = 37, pads = [2, 2, 2, 2]>(x, s, z, five, s, zw, t, z)
                 e = QLinearConv<group = 37, pads = [8, 8, 8, 8]>(x, s, z, wide, s, zw, u, z)
                 f = QLinearConv<group = 16, pads = [1, 1, 1, 0, 1, 1]>(clip, s, z, deep, s, zw, t, z)
                 i = QLinearConv<pads = [1, 0, 1, 1, 0, 0]>(clip, s, z, dense, s, zw, u, z)
               })")
      .with_weights(
          {"three = uint8[37, 1, 3, 3] in [0, 255]", "five = uint8[37, 1, 5, 5] in [0, 255]",
           "wide = uint8[37, 1, 17, 17] in [0, 255]", "deep = uint8[16, 1, 2, 3, 3] in [0, 255]",
           "dense = uint8[5, 16, 3, 1, 2] in [0, 255]"})
      .omits("qlinear_")
      .given({"uint8[2, 37, 5, 28] in [0, 255]", "uint8[2, 16, 3, 5, 28] in [0, 255]"})
      .matches_reference()
      .given({"uint8[1, 37, 19, 31] in [0, 255]", "uint8[1, 16, 1, 19, 31] in [0, 255]"})
      .matches_reference()
      .given({"uint8[3, 37, 4, 3] in [0, 255]", "uint8[3, 16, 2, 4, 3] in [0, 255]"})
      .matches_reference();
}

TEST_CASE("A function of one code is one table, whatever it rounds in between") {
  Model(17, R"(g (int8[n, 6, w] x, int8[n, 6, w] other) => (uint8[] y, int8[] left, uint8[] sum)
               <float s = {0.125}, int8 z = {-5}, float t = {0.0625}, uint8 u = {9},
                float slope = {0.25}> {
                 xd = DequantizeLinear(x, s, z)
                 size = Abs(xd)
                 sq = QuantizeLinear(size, s, u)
                 sd = DequantizeLinear(sq, s, u)
                 product = Mul(xd, sd)
                 y = QuantizeLinear(product, slope, u)
                 first, second = Split<axis = 1>(xd)
                 bent = LeakyRelu<alpha = 0.25>(first)
                 left = QuantizeLinear(bent, t, z)
                 od = DequantizeLinear(other, s, z)
                 both = Add(sd, od)
                 sum = QuantizeLinear(both, slope, u)
               })")
      .also_without_rewrites()
      .emits("look_up(ctx")
      .omits("dequantize(")
      .given({"int8[3, 6, 211] in [-128, 127]", "int8[3, 6, 211] in [-128, 127]"})
      .matches_reference()
      .given({"int8[0, 6, 1] {}", "int8[0, 6, 1] {}"})
      .gives({"uint8[0, 6, 1] {}", "int8[0, 3, 1] {}", "uint8[0, 6, 1] {}"});
}

TEST_CASE("A global average sums the codes themselves") {
  Model(17, R"(g (int8[n, 3, h, w] x, uint8[n, 2, w] line) => (float[] y, float[] mean)
               <float s = {0.3}, int8 z = {-70}> {
                 xd = DequantizeLinear(x, s, z)
                 y = GlobalAveragePool(xd)
                 ld = DequantizeLinear(line, s)
                 mean = GlobalAveragePool(ld)
               })")
      .omits("dequantize(")
      .given({"int8[2, 3, 13, 21] in [-128, 127]", "uint8[2, 2, 21] in [0, 255]"})
      .matches_reference();
}
