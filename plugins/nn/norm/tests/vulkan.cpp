#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Instances and groups are normalized on Vulkan in either layout", "[vulkan]") {
  Model model(21, R"(g (float[n, h, w, 24] last, float[m, 24, k] first, float[c] s, float[c] t)
                     => (float[] a, float[] b, float[] d, float[] e) {
                       x = Transpose<perm = [0, 3, 1, 2]>(last)
                       a = InstanceNormalization<epsilon = 0.01>(x, s, t)
                       b = GroupNormalization<num_groups = 4>(x, s, t)
                       d = InstanceNormalization(first, s, t)
                       e = GroupNormalization<num_groups = 3>(first, s, t)
                     })");
  model.with_options({"--device", "vulkan", "--no-fallback"})
      .emits(".channels_last = true")
      .given({"float[2, 3, 7, 24]", "float[3, 24, 5]", "float[24]", "float[24]"})
      .matches_reference()
      .given({"float[2, 30, 21, 24] in [1, 4]", "float[2, 24, 4200] in [1, 4]", "float[24]",
              "float[24]"})
      .matches_reference()
      .given({"float[0, 1, 1, 24]", "float[1, 24, 0]", "float[24]", "float[24]"})
      .gives({"float[0, 24, 1, 1] {}", "float[0, 24, 1, 1] {}", "float[1, 24, 0] {}",
              "float[1, 24, 0] {}"});
}

TEST_CASE("The other normalizations run on Vulkan", "[vulkan]") {
  Model(15, R"(g (float[n, ch, h, w] x, float[k] s, float[k] v)
               => (float[] a, float[] b, float[] c, float[] d, float[] e) {
                 a = BatchNormalization<epsilon = 0.1>(x, s, v, s, v)
                 b = LpNormalization(x)
                 c = LpNormalization<axis = 1, p = 1>(x)
                 d = MeanVarianceNormalization(x)
                 e = LRN<size = 5, alpha = 2.0, beta = 0.4, bias = 2.0>(x)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[2, 7, 3, 19]", "float[7]", "float[7] in [1, 2]"})
      .matches_reference()
      .given({"float[2, 7, 3, 19]", "float[6]", "float[6]"})
      .fails("needs 7 elements");
}
