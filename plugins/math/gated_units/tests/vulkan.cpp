#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Gates run on the device, in wide and narrow floats", "[vulkan]") {
  Model(29, R"(g (float[n, 19] a, float[n, 19] b, float16[n, 3] h)
               => (float[] s, float[] e, float16[] narrow) {
                 s = SwiGLU<alpha = 1.7>(a, b)
                 e = GeGLU(a, b)
                 narrow = SwiGLU(h, h)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[25, 19] in [-6, 6]", "float[25, 19]", "float16[25, 3]"})
      .matches_reference();
}
