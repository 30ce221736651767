#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A linear layer on a device has tiles of all sizes, and its epilogue", "[vulkan]") {
  Model(16, R"(g (float[b, n, 70] x, float[c, m, 250] r, float[70, 250] w, float[250] t,
                  float[250, 12] narrow, float[12] slopes, float[12, 83] wide) => (float[] y, float[] z) {
                 product = MatMul(x, w)
                 shifted = Add(product, t)
                 sum = Add(r, shifted)
                 clamped = Relu(sum)
                 y = Tanh(clamped)
                 few = MatMul(y, narrow)
                 active = PRelu(few, slopes)
                 z = MatMul(active, wide)
               })")
      .with_weights({"w = float[70, 250]", "t = float[250]", "narrow = float[250, 12]",
                     "slopes = float[12]", "wide = float[12, 83]"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits(".residual =")
      .emits(".activation = shaders::linear_")
      .emits(".activation = {shaders::linear_")
      .given({"float[1, 1, 70]", "float[1, 1, 250]"})
      .matches_reference()
      .given({"float[1, 3, 70]", "float[1, 3, 250]"})
      .matches_reference()
      .given({"float[1, 5, 70]", "float[1, 5, 250]"})
      .matches_reference()
      .given({"float[1, 61, 70]", "float[1, 61, 250]"})
      .matches_reference()
      .given({"float[3, 83, 70]", "float[3, 83, 250]"})
      .matches_reference()
      .given({"float[2, 1, 70]", "float[1, 5, 250]"})
      .matches_reference()
      .given({"float[2, 0, 70] {}", "float[2, 0, 250] {}"})
      .gives({"float[2, 0, 250] {}", "float[2, 0, 83] {}"})
      .given({"float[1, 2, 70]", "float[1, 3, 250]"})
      .fails("broadcast");
}

TEST_CASE("A NaN reaches only its own row of a linear layer on a device", "[vulkan]") {
  Model(13, R"(g (float[n, k] x, float[3, 2] w) => (float[] y) {
                 product = MatMul(x, w)
                 y = Relu(product)
               })")
      .with_weights({"w = float[3, 2] {1, -1, 2, -2, 3, 4}"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[3, 3] {1, 1, 1, nan, 0, 0, inf, 1, 1}"})
      .gives_exactly({"float[3, 2] {6, 1, nan, nan, inf, 0}"})
      .given({"float[5, 3] {1, 1, 1, nan, 0, 0, 1, 0, 0, inf, 1, 1, 0, 0, 1}"})
      .gives_exactly({"float[5, 2] {6, 1, nan, nan, 1, 0, inf, 0, 3, 4}"})
      .given({"float[1, 4]"})
      .fails("cannot multiply [1, 4]");
}

TEST_CASE("MatMul on a device broadcasts, transposes, and takes any depth", "[vulkan]") {
  Model(13, R"(g (float[a, b, m, k] x, float[c, j, n] u, float[c, n, j] v, float[j] vector)
               => (float[] y, float[] z, float[] column) {
                 y = MatMul(x, u)
                 turned = Transpose<perm = [0, 2, 1]>(v)
                 z = MatMul(x, turned)
                 column = MatMul(x, vector)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits(".transpose_b = true")
      .given({"float[2, 3, 37, 21]", "float[3, 21, 19]", "float[3, 19, 21]", "float[21]"})
      .matches_reference()
      .given({"float[2, 1, 60, 36]", "float[2, 36, 52]", "float[2, 52, 36]", "float[36]"})
      .matches_reference()
      .given({"float[2, 2, 1, 100]", "float[1, 100, 35]", "float[1, 35, 100]", "float[100]"})
      .matches_reference()
      .given({"float[1, 1, 1, 70001]", "float[1, 70001, 3]", "float[1, 3, 70001]", "float[70001]"})
      .matches_reference()
      .given({"float[1, 1, 5, 70000]", "float[1, 70000, 4]", "float[1, 4, 70000]", "float[70000]"})
      .matches_reference()
      .given({"float[1, 1, 1, 0] {}", "float[1, 0, 2] {}", "float[1, 2, 0] {}", "float[0] {}"})
      .gives_exactly({"float[1, 1, 1, 2] {0, 0}", "float[1, 1, 1, 2] {0, 0}", "float[1, 1, 1] {0}"})
      .given({"float[1, 1, 2, 3]", "float[1, 4, 2]", "float[1, 2, 4]", "float[4]"})
      .fails("3 is not 4");
}

TEST_CASE("Gemm on a device scales, and adds a C that broadcasts", "[vulkan]") {
  Model(13, R"(g (float[k, m] a, float[n, k] b, float[i, j] c) => (float[] y, float[] z) {
                 y = Gemm<alpha = 0.5, beta = 3.0, transA = 1, transB = 1>(a, b, c)
                 z = Gemm<alpha = 2.0>(b, a)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[20, 35]", "float[18, 20]", "float[35, 1]"})
      .matches_reference()
      .given({"float[7, 2]", "float[3, 7]", "float[1, 3]"})
      .matches_reference()
      .given({"float[7, 1]", "float[3, 7]", "float[2, 3]"})
      .fails("Gemm cannot add");
}

TEST_CASE("A tied table that is too large for one binding is read in parts", "[vulkan]") {
  Model(13, R"(g (int64[n] ids, float[33001, 1024] table) => (float[] embedded, float[] y) {
                 embedded = Gather(table, ids)
                 y = Gemm<transB = 1>(embedded, table)
               })")
      .with_weights({"table = float[33001, 1024]"})
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits("gather_packed(")
      .given({"int64[4] {17, 32767, 32768, -1}"})
      .matches_reference()
      .given({"int64[1] {33001}"})
      .fails("index 33001 is out of range");
}
