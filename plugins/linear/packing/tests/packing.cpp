#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// Every layout of floats, with and without scales.
Model float_layers() {
  return Model(15, R"(g (float[n, 6] x, float[1, 6, h, 5] image, float[6, 19] u, float[19, 6] v,
                         float[19] s, float[12, 2, 3, 3] narrow, float[12, 1, 1] t,
                         float[18, 6, 1, 1] point, float[18, 1, 3, 3] three, float[18, 1, 1] r,
                         float[6, 18, 2, 3] spread, float[2, 15, 5] w, float[2, 15, 5] h0)
                      => (float[] a, float[] b, float[] c, float[] d, float[] e, float[] f)
                      <int64[3] steps = {-1, 2, 5}> {
                        product = MatMul(x, u)
                        a = Mul(product, s)
                        b = Gemm<alpha = 0.5, transB = 1>(x, v, s)
                        grouped = Conv<group = 3>(image, narrow)
                        c = Mul(grouped, t)
                        expanded = Conv(image, point)
                        scaled = Mul(expanded, r)
                        filtered = Conv<group = 18>(scaled, three)
                        d = Mul(filtered, r)
                        larger = ConvTranspose<strides = [2, 2]>(image, spread)
                        e = Mul(larger, r)
                        sequence = Reshape(image, steps)
                        f = GRU<direction = "bidirectional", hidden_size = 5>(sequence, w, h0)
                      })")
      .with_weights({"u = float[6, 19]", "v = float[19, 6]", "s = float[19]",
                     "narrow = float[12, 2, 3, 3]", "t = float[12, 1, 1]",
                     "point = float[18, 6, 1, 1]", "three = float[18, 1, 3, 3]",
                     "r = float[18, 1, 1]", "spread = float[6, 18, 2, 3]", "w = float[2, 15, 5]",
                     "h0 = float[2, 15, 5]"});
}

void check(Model model) {
  model.emits("expand_and_depthwise_conv(ctx")
      .omits("multiply(ctx")
      .given({"float[3, 6]", "float[1, 6, 4, 5]"})
      .matches_reference();
}

std::string off(const std::string& rewrite) { return "--disable-rewrite=" + rewrite; }

}  // namespace

TEST_CASE("Constant weights are packed when the model is converted") {
  check(float_layers().omits("pack_weights<"));
}

TEST_CASE("Weights that were not stored packed are packed when the model loads") {
  check(float_layers().with_options({off("store_packed")}).emits("= pack_weights<float>(ctx"));
}

TEST_CASE("A layer on floats that was not packed packs in its call") {
  check(float_layers()
            .with_options({off("pack_linear"), off("pack_conv"), off("pack_conv_transpose"),
                           off("pack_recurrent")})
            .emits(", pack_weights<float>(ctx")
            .omits("= pack_weights<float>(ctx"));
}

TEST_CASE("A layer on narrow weights that was not packed packs in its call") {
  // The weights keep to 7 bits, as ONNX Runtime's sums saturate under AVX2.
  Model(21, R"(g (float16[n, 6] half, float16[6, 19] u, float[n, 40] x, uint8[19, 3, 8] codes,
                  float[19, 3] scales, uint8[19, 2] zeros, uint8[1, 3, n, 5] image,
                  int8[19, 3, 2, 3] filters, uint8[3, 1, 3, 3] three, int8[5, 19] matrix)
               => (float16[] a, float[] b, uint8[] c, uint8[] d, uint8[] e)
               <float s = {0.021}, uint8 z = {99}, float t = {0.073}, int8 o = {3}> {
                 a = MatMul(half, u)
                 b = com.microsoft.MatMulNBits<K = 40, N = 19, bits = 4, block_size = 16>(
                     x, codes, scales, zeros)
                 c = QLinearConv(image, s, z, filters, s, o, t, z)
                 d = QLinearConv<group = 3>(image, s, z, three, s, z, t, z)
                 e = QLinearMatMul(image, s, z, matrix, s, o, t, z)
               })")
      .with_weights({"u = float16[6, 19]", "codes = uint8[19, 3, 8] in [0, 255]",
                     "scales = float[19, 3]", "zeros = uint8[19, 2] in [0, 255]",
                     "filters = int8[19, 3, 2, 3] in [-64, 63]",
                     "three = uint8[3, 1, 3, 3] in [36, 162]", "matrix = int8[5, 19] in [-64, 63]"})
      .with_options({off("pack_half_linear"), off("pack_block_linear"), off("pack_int8_layer")})
      .emits("Packing::matrix")
      .emits("Packing::block_codes")
      .emits("Packing::block_zeros")
      .emits("Packing::bytes")
      .emits("Packing::depthwise_bytes")
      .given({"float16[4, 6]", "float[4, 40]", "uint8[1, 3, 4, 5] in [0, 255]"})
      .matches_reference();
}

TEST_CASE("Layers that share weights share the packed ones") {
  Model(13, R"(g (float[n, 6] x, float[n, 6] y, float[6, 19] u, float[19] s, float[1, 6, n] line,
                  float[6, 6, 3] taps) => (float[] a, float[] b, float[] c, float[] d, float[] e) {
                 product = MatMul(x, u)
                 a = Mul(product, s)
                 b = Gemm(y, u, s)
                 c = Conv(line, taps)
                 d = Conv<strides = [2]>(line, taps)
                 e = ConvTranspose(line, taps)
               })")
      .with_weights({"u = float[6, 19]", "s = float[19]", "taps = float[6, 6, 3]"})
      .emits("w.u,")
      .omits("w.u_1")
      .emits("w.taps_1")
      .omits("w.taps_2")
      .given({"float[5, 6]", "float[5, 6]", "float[1, 6, 5]"})
      .matches_reference();
}

TEST_CASE("A file cannot write what rewrites do") {
  Model(13, "g (float[6, 19] x) => (float[] y) { y = onnxconv.Pack(x) }")
      .refused("only rewrites may use the domain onnxconv");
  Model(14, R"(g (float[n, 1, 2] x, float[1, 2, 2] w) => (float[] y) {
                 y = RNN<hidden_size = 2, onnxconv_packed = 1>(x, w, w) })")
      .refused("only rewrites may set the attribute");
}
