#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("float16 matrices stay narrow, and what lies between them is float32") {
  Model(17, R"(g (float16[b, n, 40] x, float16[40, 83] w, float16[83] t, float16[83, 40] v,
                  float16[40] gain) => (float16[] y) {
                 product = MatMul(x, w)
                 shifted = Add(product, t)
                 hidden = Relu(shifted)
                 back = MatMul(hidden, v)
                 sum = Add(back, x)
                 wide = Cast<to = 1>(sum)
                 size = Abs(wide)
                 narrow = Cast<to = 10>(size)
                 y = LayerNormalization(narrow, gain)
               })")
      .with_weights(
          {"w = float16[40, 83]", "t = float16[83]", "v = float16[83, 40]", "gain = float16[40]"})
      .also_without_rewrites()
      .emits("half_linear(")
      .emits(".clamp =")
      .emits(".residual =")
      .omits("matmul(")
      .given({"float16[1, 1, 40]"})
      .matches_reference()
      .given({"float16[2, 13, 40]"})
      .matches_reference()
      .given({"float16[2, 0, 40] {}"})
      .gives({"float16[2, 0, 40] {}"});
}

TEST_CASE("A bfloat16 Gemm takes its transposed matrix and its bias") {
  Model(17, R"(g (bfloat16[n, 2] x, bfloat16[3, 2] w, bfloat16[3] c) => (bfloat16[] y) {
                 y = Gemm<transB = 1>(x, w, c)
               })")
      .with_weights({"w = bfloat16[3, 2] {1, 2, -3, 4, 0.5, 6}", "c = bfloat16[3] {10, 20, 30}"})
      .also_without_rewrites()
      .emits("half_linear(")
      .emits(".bias =")
      .given({"bfloat16[1, 2] {2, -1}"})
      .gives_exactly({"bfloat16[1, 3] {10, 10, 25}"})
      .given({"bfloat16[2, 2] {2, -1, 0, 1}"})
      .gives_exactly({"bfloat16[2, 3] {10, 10, 25, 12, 24, 36}"});
}

TEST_CASE("A matrix that is stored in float16 and cast to float is not widened") {
  Model(17, R"(g (float[n, 70] x, float16[70, 80] w) => (float[] y) {
                 wide = Cast<to = 1>(w)
                 y = MatMul(x, wide)
               })")
      .with_weights({"w = float16[70, 80]"})
      .emits("half_linear(")
      .omits("cast<float>(ctx")
      .given({"float[5, 70]"})
      .matches_reference();
}

TEST_CASE("A rounding to float16 that the model asks for is kept") {
  Model(17, R"(g (float[1, 1] x, float16[1, 1] w) => (float[] y) {
                 narrow = Cast<to = 10>(x)
                 product = MatMul(narrow, w)
                 y = Cast<to = 1>(product)
               })")
      .with_weights({"w = float16[1, 1] {2}"})
      .given({"float[1, 1] {2049}"})
      .gives_exactly({"float[1, 1] {4096}"});
}

TEST_CASE("A scaled Gemm, and a matrix that arrives at run time, are not packed") {
  Model(17, R"(g (float16[1, 2] x, float16[2, 1] w, float16[2, 1] v) => (float16[] y, float16[] z) {
                 y = Gemm<alpha = 2.0>(x, w)
                 z = MatMul(x, v)
               })")
      .with_weights({"w = float16[2, 1] {3, 4}"})
      .omits("half_linear(")
      .given({"float16[1, 2] {1, 2}", "float16[2, 1] {5, 6}"})
      .gives_exactly({"float16[1, 1] {22}", "float16[1, 1] {17}"});
}

TEST_CASE("An op that reads a float16's bits is not widened, and rows of another length fail") {
  Model(26, R"(g (float16[1, k] x, float16[1, 1] w) => (uint16[] y) {
                 product = MatMul(x, w)
                 y = BitCast<to = 4>(product)
               })")
      .with_weights({"w = float16[1, 1] {2}"})
      .given({"float16[1, 1] {0.5}"})
      .gives({"uint16[1, 1] {15360}"})
      .given({"float16[1, 2]"})
      .fails("cannot multiply");
}

TEST_CASE("A float16 Gemm's C does not stretch the product") {
  Model(17, R"(g (float16[n, 2] x, float16[2, 2] w, float16[m, 2] c) => (float16[] y) {
                 y = Gemm(x, w, c)
               })")
      .with_weights({"w = float16[2, 2]"})
      .emits("half_linear(")
      .given({"float16[3, 2]", "float16[1, 2]"})
      .matches_reference()
      .given({"float16[1, 2]", "float16[3, 2]"})
      .fails("the rows of Gemm's C");
}

TEST_CASE("All readers of a float16 value see the same bits") {
  // A pool of one pixel changes nothing, and reads 16 bits.
  Model(17, R"(g (float16[n, 32] x, float16[32, 36] w, float16[32, 36] v)
               => (float16[] gap, bool[] same) {
                 shape = Constant<value = int64[4] {-1, 1, 6, 6}>()
                 flat = Constant<value = int64[2] {-1, 36}>()
                 h = MatMul(x, w)
                 square = Reshape(h, shape)
                 pooled = MaxPool<kernel_shape = [1, 1]>(square)
                 back = Reshape(pooled, flat)
                 gap = Sub(h, back)
                 k = MatMul(x, v)
                 large = Constant<value = float16 {26624}>()
                 raised = Add(k, large)
                 same = Equal(raised, large)
               })")
      .with_weights({"w = float16[32, 36]", "v = float16[32, 36] in [0.001, 0.01]"})
      .emits("half_linear(")
      .given({"float16[3, 32]"})
      .gives_exactly({"float16[3, 36] in [0, 0]", "bool[3, 36] in [1, 1]"});
}

TEST_CASE("A float16 network of convolutions has the layers of a float32 one") {
  Model(15, R"(g (float16[b, 3, h, w] x, float16[20, 3, 3, 3] u, float16[20] s, float16[20] t,
                  float16[20, 20, 1, 1] p, float16[20, 1, 3, 3] each, float16[40, 4, 2, 2] up)
               => (float16[] y) <int64[8] pads = {0, 0, 1, 1, 0, 0, 1, 1}, float[4] twice = {1, 1, 2, 2}> {
                 first = Conv(x, u, s)
                 normal = BatchNormalization(first, s, s, s, t)
                 active = Relu(normal)
                 pooled = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(active)
                 wide = Conv(pooled, p)
                 padded = Pad(wide, pads)
                 filtered = Conv<group = 20>(padded, each)
                 sum = Add(filtered, pooled)
                 joined = Concat<axis = 1>(sum, pooled)
                 larger = Resize(joined, , twice)
                 largest = ConvTranspose<strides = [2, 2]>(larger, up)
                 y = GlobalAveragePool(largest)
               })")
      .with_weights({"u = float16[20, 3, 3, 3]", "s = float16[20]", "t = float16[20] in [1, 2]",
                     "p = float16[20, 20, 1, 1]", "each = float16[20, 1, 3, 3]",
                     "up = float16[40, 4, 2, 2]"})
      .emits("View<Float16> u;")
      .emits("expand_and_depthwise_conv(")
      .emits("conv_transpose_channels_last(")
      .emits(".residual =")
      .omits("batch_norm")
      .omits("pad(ctx")
      .omits("concat<Float16>")
      .given({"float16[2, 3, 14, 11]"})
      .matches_reference();
}
