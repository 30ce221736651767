#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Pooling runs on the device in both layouts", "[vulkan]") {
  Model(19, R"(g (float[n, c, h, w] x) => (float[] a, float[] b, float[] d, float[] e, float[] f,
                                           float[] m, float[] k) {
                 a = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1],
                             ceil_mode = 1>(x)
                 b = AveragePool<kernel_shape = [2, 3], dilations = [2, 1], pads = [1, 2, 0, 1]>(x)
                 d = AveragePool<kernel_shape = [9, 10], strides = [3, 2], pads = [4, 4, 3, 3],
                                 count_include_pad = 1>(x)
                 e = LpPool<kernel_shape = [2, 2], p = 3>(x)
                 turned = Transpose<perm = [0, 3, 1, 2]>(x)
                 f = LpPool<kernel_shape = [2, 3], auto_pad = "SAME_UPPER">(turned)
                 m = GlobalAveragePool(x)
                 k = GlobalMaxPool(x)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits(".channels_last = true")
      .given({"float[2, 5, 18, 23]"})
      .matches_reference()
      .given({"float[1, 1, 3, 3]"})
      .matches_reference()
      .given({"float[0, 2, 4, 4]"})
      .matches_reference();
}

TEST_CASE("Pooling on the device has one axis or three, and passes a NaN on", "[vulkan]") {
  Model(19, R"(g (float[1, 1, n] x, float[1, 2, 5, 6, 7] v) => (float[] y, float[] z) {
                 y = MaxPool<kernel_shape = [2]>(x)
                 z = AveragePool<kernel_shape = [2, 3, 2], strides = [1, 2, 3],
                                 pads = [1, 0, 1, 0, 1, 1]>(v)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[1, 1, 300]", "float[1, 2, 5, 6, 7]"})
      .matches_reference();
  Model(19, "g (float[1, 1, n] x) => (float[] y) { y = MaxPool<kernel_shape = [2]>(x) }")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[1, 1, 6] {1, nan, -inf, -inf, 2, inf}"})
      .gives_exactly({"float[1, 1, 5] {nan, nan, -inf, 2, inf}"});
}

TEST_CASE("Pooling on the device rounds once, however many passes a window takes", "[vulkan]") {
  Model(19, R"(g (uint8[1, 200, 16, 16] pixels) => (float[] small, float[] large, float[] norms) {
                 x = Cast<to = 1>(pixels)
                 few = AveragePool<kernel_shape = [7, 7]>(x)
                 many = AveragePool<kernel_shape = [9, 10], pads = [2, 1, 0, 3]>(x)
                 roots = LpPool<kernel_shape = [9, 10]>(x)
                 small = Floor(few)
                 large = Floor(many)
                 norms = Floor(roots)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"uint8[1, 200, 16, 16] in [0, 2]"})
      .matches_reference();
}
