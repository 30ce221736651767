#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("The GELU variants match ONNX Runtime's") {
  Model(17, R"(g (float[b, n, 19] x, float[19] bias)
                   => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f) {
                 a = com.microsoft.Gelu(x)
                 b = com.microsoft.BiasGelu(x, bias)
                 c = com.microsoft.FastGelu(x)
                 d = com.microsoft.FastGelu(x, bias)
                 e = com.microsoft.QuickGelu(x)
                 f = com.microsoft.QuickGelu<alpha = 1.0>(x)
               })")
      .also_without_rewrites()
      .given({"float[2, 30, 19] in [-3, 3]", "float[19]"})
      .matches_reference();
}

TEST_CASE("FusedMatMul transposes matrices and batches, and scales") {
  Model(17, R"(g (float[3, 3, 3, 3] x, float[3, 3, 3, 3] y, float[3] v, float[] any)
                   => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f) {
                 a = com.microsoft.FusedMatMul<alpha = 0.25, transB = 1>(x, y)
                 b = com.microsoft.FusedMatMul<transA = 1>(x, y)
                 c = com.microsoft.FusedMatMul<transBatchA = 1, transBatchB = 1, transB = 1>(x, y)
                 d = com.microsoft.FusedMatMul<transBatchA = 1, transA = 1>(x, y)
                 e = com.microsoft.FusedMatMul<transB = 1>(x, v)
                 f = com.microsoft.FusedMatMul<transBatchA = 1, transB = 1>(any, any)
               })")
      .given({"float[3, 3, 3, 3]", "float[3, 3, 3, 3]", "float[3]", "float[2, 2, 5]"})
      .matches_reference();
}

TEST_CASE("FusedGemm and FusedConv become layers with their activations") {
  Model(17, R"(g (float[n, 7] x, float[1, 4, h, 9] image, float[20, 7] w, float[20] bias,
                  float[4, 4, 3, 3] filters, float[4, 1, 3, 3] depthwise, float[4] offsets)
                   => (float[] a, float[] b, float[] c, float[] d, float[] e) {
                 a = com.microsoft.FusedGemm<transB = 1, alpha = 0.5, beta = 2.0,
                     activation = "LeakyRelu", activation_alpha = 0.3>(x, w, bias)
                 b = com.microsoft.FusedGemm<transB = 1, activation = "Tanh">(x, w)
                 c = com.microsoft.FusedConv<pads = [1, 1, 1, 1], activation = "Relu">
                     (image, filters, offsets, image)
                 d = com.microsoft.FusedConv<strides = [2, 1], group = 4, activation = "Clip",
                     activation_params = [-0.25, 0.5]>(image, depthwise)
                 e = com.microsoft.FusedConv<dilations = [1, 2], activation = "HardSigmoid",
                     activation_params = [0.3, 0.4]>(image, filters, offsets)
               })")
      .with_weights({"w = float[20, 7]", "bias = float[20]", "filters = float[4, 4, 3, 3]",
                     "depthwise = float[4, 1, 3, 3]", "offsets = float[4]"})
      .also_without_rewrites()
      .emits("linear(")
      .given({"float[3, 7]", "float[1, 4, 6, 9]"})
      .matches_reference();
}

TEST_CASE("The skip and simplified norms match ONNX Runtime's") {
  Model(17,
        R"(g (float[b, n, 19] x, float[n, 19] skip, float[19] gain, float[19] beta, float[19] bias)
                   => (float[] a, float[] a_sum, float[] b, float[] c, float[] c_sum, float[] d,
                       float[] d_factor) {
                 a, "", "", a_sum = com.microsoft.SkipLayerNormalization<epsilon = 0.1>
                     (x, x, gain, beta, bias)
                 b = com.microsoft.SkipLayerNormalization(x, skip, gain)
                 c, "", "", c_sum = com.microsoft.SkipSimplifiedLayerNormalization<epsilon = 0.1>
                     (x, skip, gain, bias)
                 d, d_factor = SimplifiedLayerNormalization<epsilon = 0.1>(x, gain)
               })")
      .given({"float[2, 5, 19]", "float[5, 19]", "float[19]", "float[19]", "float[19]"})
      .matches_reference();
}

TEST_CASE("The skip norms give their statistics") {
  Model(17, R"(g (float[1, 1, 2] x, float[2] gain) => (float[] m, float[] f, float[] z, float[] r) {
                 a, m, f = com.microsoft.SkipLayerNormalization(x, x, gain)
                 b, z, r = com.microsoft.SkipSimplifiedLayerNormalization(x, x, gain)
               })")
      .given({"float[1, 1, 2] {0.5, 3.5}", "float[2]"})
      .gives({"float[1, 1, 1] {4}", "float[1, 1, 1] {0.333333}", "float[1, 1, 1] {0}",
              "float[1, 1, 1] {0.2}"});
}

TEST_CASE("EmbedLayerNormalization sums its tables and counts its mask") {
  Model(17, R"(g (int32[b, n] ids, int32[b, n] segments, int32[b, n] mask, int32[1, n] positions,
                  float[10, 8] words, float[10, 8] places, float[2, 8] kinds, float[8] gain,
                  float[8] bias) => (float[] a, int32[] counts, float[] sum, float[] c, int32[] none) {
                 a, counts, sum = com.microsoft.EmbedLayerNormalization<epsilon = 0.1>
                     (ids, segments, words, places, kinds, gain, bias, mask)
                 c, none = com.microsoft.EmbedLayerNormalization
                     (ids, "", words, places, "", gain, bias, "", positions)
               })")
      .with_weights({"words = float[10, 8]", "places = float[10, 8]", "kinds = float[2, 8]",
                     "gain = float[8]", "bias = float[8]"})
      .infers({"float[b, n, 8]", "int32[b]", "float[b, n, 8]", "float[b, n, 8]", "int32[b]"})
      .given(
          {"int32[2, 3]", "int32[2, 3] in [0, 1]", "int32[2, 3] {1, 1, 1, 1, 0, 0}", "int32[1, 3]"})
      .matches_reference()
      .given({"int32[1, 1] {10}", "int32[1, 1] {0}", "int32[1, 1] {1}", "int32[1, 1] {0}"})
      .fails("out of range");
}

TEST_CASE("Fused layers refuse what they cannot do") {
  Model(17, "g (int32[2] x) => (int32[] y) { y = com.microsoft.Gelu(x) }")
      .refused("in the Gelu that it is made of");
  Model(17, "g (float[2] x) => (float[] y) { y = com.microsoft.Gelu<slope = 2>(x) }")
      .refused("slope");
  Model(17, "g (float[2] x) => (float[] y) { y = com.microsoft.FusedMatMul(x) }")
      .refused("is missing");
  Model(17, R"(g (float[2, 2] x) => (float[] y) {
                 y = com.microsoft.FusedGemm<activation = "Softmax">(x, x) })")
      .refused("Softmax");
  Model(17, R"(g (float[1, 1, 2] x) => (float[] y) {
                 y = com.microsoft.FusedConv<activation = "Clip">(x, x) })")
      .refused("needs 2 activation_params");
}

TEST_CASE("The gates around linear attention give what ONNX Runtime gives") {
  Model(21,
        R"(g (float[b, n, 24] x, float[b, n, 24] z, float[8] gain, float[24] bias, float[24] rate,
                  float[b, n, 1] gate)
               => (float[] normal, float[] decay, float[] beta, float[] sum) {
                 normal = com.microsoft.GatedRMSNorm<epsilon = 0.01>(x, gain, z)
                 decay, beta = com.microsoft.LinearAttentionGate(x, bias, rate, z)
                 sum = com.microsoft.GatedAdd(x, z, gate)
               })")
      .with_weights({"gain = float[8]", "bias = float[24]", "rate = float[24]"})
      .given({"float[2, 3, 24] in [-4, 4]", "float[2, 3, 24]", "float[2, 3, 1]"})
      .matches_reference();
}

TEST_CASE("QEmbedLayerNormalization widens only the rows that it takes") {
  Model(17, R"(g (int32[b, n] ids, int32[b, n] kinds, int32[b, n] mask, uint8[10, 8] words,
                  uint8[6, 8] places, uint8[2, 8] segments, uint8[8] gain, uint8[8] bias)
               => (float[] y, int32[] lengths)
               <float s1 = {0.02}, float s2 = {0.01}, float s3 = {0.03}, float s4 = {0.015},
                float s5 = {0.005}, uint8 z1 = {100}, uint8 z2 = {130}, uint8 z3 = {7},
                uint8 z4 = {0}, uint8 z5 = {200}> {
                 y, lengths = com.microsoft.QEmbedLayerNormalization(ids, kinds, words, places,
                     segments, gain, bias, mask, s1, s2, s3, s4, s5, z1, z2, z3, z4, z5)
               })")
      .with_weights({"words = uint8[10, 8] in [0, 255]", "places = uint8[6, 8] in [0, 255]",
                     "segments = uint8[2, 8] in [0, 255]", "gain = uint8[8] in [0, 255]",
                     "bias = uint8[8] in [0, 255]"})
      .emits("View<uint8_t> words")
      .given({"int32[2, 3]", "int32[2, 3] in [0, 1]", "int32[2, 3] {1, 1, 1, 1, 0, 0}"})
      .matches_reference();
}
