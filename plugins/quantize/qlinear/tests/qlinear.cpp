#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

// Codes are compared exactly, so the scales are chosen for no result to fall on a half.
TEST_CASE("The QLinear ops on elements and windows match ONNX Runtime") {
  Model(17, R"(g (uint8[1, 3, h, w] a, uint8[1, 3, h, k] b, bool[1, 3, h, w] c)
               => (uint8[] sum, uint8[] product, uint8[] gate, uint8[] leaky, uint8[] joined,
                   uint8[] mean, uint8[] mean_last, uint8[] pooled, uint8[] chosen, uint8[] again)
               <float s = {0.03125}, float t = {0.09375}, float u = {0.21875}, uint8 z = {120},
                uint8 o = {77}> {
                 sum = com.microsoft.QLinearAdd(a, s, z, b, t, o, u, z)
                 product = com.microsoft.QLinearMul(a, s, z, b, t, o, wide, z)
                 wide = Constant<value_float = 0.31371>()
                 gate = com.microsoft.QLinearSigmoid(a, s, z, s, o)
                 leaky = com.microsoft.QLinearLeakyRelu<alpha = 0.4>(a, s, z, t, o)
                 joined = com.microsoft.QLinearConcat<axis = 3>(t, o, a, s, z, b, t, o)
                 mean = com.microsoft.QLinearGlobalAveragePool<channels_last = 0>(a, s, z, t, o)
                 mean_last = com.microsoft.QLinearGlobalAveragePool<channels_last = 1>(a, s, z, t, o)
                 pooled = com.microsoft.QLinearAveragePool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1], count_include_pad = 1>(a, s, z, t, o)
                 chosen = com.microsoft.QLinearWhere(c, a, s, z, b, t, o, t, o)
                 real = com.microsoft.DequantizeLinear(a, s, z)
                 again = com.microsoft.QuantizeLinear(real, t, o)
               })")
      .also_without_rewrites()
      .emits("quantized_elementwise<uint8_t>")
      .emits("quantized_add<uint8_t>")
      .given({"uint8[1, 3, 5, 7] in [0, 255]", "uint8[1, 3, 5, 7] in [0, 255]", "bool[1, 3, 5, 7]"})
      .matches_reference()
      .given({"uint8[1, 3, 5, 7] in [0, 255]", "uint8[1, 3, 5, 1] in [0, 255]", "bool[1, 3, 5, 7]"})
      .matches_reference();
}

TEST_CASE("QLinearSoftmax follows the opset that it names") {
  Model(17, R"(g (int8[1, 2, 2] x) => (int8[] old, int8[] new)
               <float s = {0.1}, float t = {0.00390625}, int8 z = {0}, int8 o = {-128}> {
                 old = com.microsoft.QLinearSoftmax<axis = 1, opset = 11>(x, s, z, t, o)
                 new = com.microsoft.QLinearSoftmax<axis = 1, opset = 13>(x, s, z, t, o)
               })")
      .given({"int8[1, 2, 2] {9, 9, 9, -120}"})
      .gives({"int8[1, 2, 2] {-43, -43, -43, -128}", "int8[1, 2, 2] {0, 127, 0, -128}"});
}

TEST_CASE("ONNX Runtime's quantized products become 8-bit layers") {
  Model(17, R"(g (float[n, 37] x, uint8[n, 37] a, int8[37, 70] w, int8[70, 37] v, float[70] s,
                  int8[70] z, int32[70] c, float[70] t)
               => (float[] dynamic, float[] scaled, uint8[] codes, float[] real)
               <float u = {0.03125}, uint8 o = {77}, float r = {7.1337}, int8 zero = {0}> {
                 dynamic = com.microsoft.DynamicQuantizeMatMul(x, w, s, z, t)
                 scaled = com.microsoft.MatMulIntegerToFloat(a, w, u, s, o, z, t)
                 codes = com.microsoft.QGemm<transB = 1>(a, u, o, v, s, z, c, r, o)
                 real = com.microsoft.QGemm<alpha = 0.5>(a, u, o, w, u, zero, c)
               })")
      .with_weights({"w = int8[37, 70] in [-64, 63]", "v = int8[70, 37] in [-64, 63]",
                     "s = float[70] in [0.1, 1]", "z = int8[70] in [-5, 5]",
                     "c = int32[70] in [-999, 999]", "t = float[70]"})
      .also_without_rewrites()
      .emits("quantized_linear<uint8_t>")
      .omits("matmul_integer")
      .given({"float[5, 37]", "uint8[5, 37] in [0, 255]"})
      .matches_reference();
}

// ONNX Runtime also rounds x and the state to 8 bits, which loses nothing in one step from these.
// W and R have parameters of one shape, since it reads the zero points of R by the shape of W's.
TEST_CASE("DynamicQuantizeLSTM takes its weights transposed, with their scales") {
  Model(17, R"(g (float[1, 1, 3] x, int8[2, 3, 8] w, int8[2, 2, 8] r, float[2, 16] b,
                  float[2, 1, 2] h, float[2, 8] ws, float[2, 8] rs, int8[2, 8] zeros,
                  float[2] wt, float[2] rt, int8[2] zero)
               => (float[] y, float[] last, float[] whole) {
                 y, last = com.microsoft.DynamicQuantizeLSTM<hidden_size = 2,
                     direction = "bidirectional">(x, w, r, b, "", h, "", "", ws, zeros, rs, zeros)
                 whole = com.microsoft.DynamicQuantizeLSTM<hidden_size = 2, clip = 0.5,
                     direction = "bidirectional">(x, w, r, b, "", h, "", "", wt, zero, rt, zero)
               })")
      .with_weights({"w = int8[2, 3, 8] in [-64, 63]", "r = int8[2, 2, 8] in [-64, 63]",
                     "b = float[2, 16]", "ws = float[2, 8] in [0.01, 0.02]",
                     "rs = float[2, 8] in [0.01, 0.02]", "zeros = int8[2, 8] in [0, 0]",
                     "wt = float[2] in [0.01, 0.02]", "rt = float[2] in [0.01, 0.02]",
                     "zero = int8[2] in [0, 0]"})
      .given({"float[1, 1, 3] {1, 0.2, 0.6}", "float[2, 1, 2] {1, 0.4, 0.8, 1}"})
      .matches_reference();
}

TEST_CASE("A QLinear op without its scale is refused") {
  Model(17, "g (uint8[2] x, float s) => (uint8[] y) { y = com.microsoft.QLinearSigmoid(x, s) }")
      .refused("input 3 is missing");
}

TEST_CASE("Microsoft's QLinearConv and NhwcMaxPool take images with their channels last") {
  Model(
      17,
      R"(g (uint8[n, h, w, 4] x, uint8[6, 2, 3, 3] k, int32[6] b) => (uint8[] y, uint8[] z, uint8[] p)
               <float xs = {0.03125}, uint8 xz = {120}, float ks = {0.0123}, uint8 kz = {128},
                float ys = {0.1}, uint8 yz = {100}> {
                 y = com.microsoft.QLinearConv<channels_last = 1, group = 2, pads = [1, 0, 1, 2],
                     strides = [2, 1]>(x, xs, xz, k, ks, kz, ys, yz, b)
                 first = Transpose<perm = [0, 3, 1, 2]>(x)
                 z = com.microsoft.QLinearConv<group = 2>(first, xs, xz, k, ks, kz, ys, yz)
                 p = com.microsoft.NhwcMaxPool<kernel_shape = [2, 3], strides = [2, 2], ceil_mode = 1>(x)
               })")
      .with_weights({"k = uint8[6, 2, 3, 3] in [0, 255]", "b = int32[6] in [-999, 999]"})
      .given({"uint8[2, 7, 6, 4] in [0, 255]"})
      .matches_reference();
}
