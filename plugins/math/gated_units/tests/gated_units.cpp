#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A gate multiplies its operand in one loop") {
  Model(29,
        R"(g (float[n, 19] a, float[n, 19] b, float16[n, 3] h) => (float[] s, float[] e, float[] t,
                  float16[] narrow) {
                 s = SwiGLU<alpha = 1.7>(a, b)
                 e = GeGLU(a, b)
                 t = GeGLU<approximate = "tanh">(a, b)
                 narrow = SwiGLU(h, h)
               })")
      .omits("multiply(")
      .given({"float[5, 19] in [-6, 6]", "float[5, 19]", "float16[5, 3]"})
      .matches_reference();
}

TEST_CASE("GeGLU refuses an unknown approximation") {
  Model(29, R"(g (float[2] a) => (float[] y) { y = GeGLU<approximate = "sigmoid">(a, a) })")
      .refused("sigmoid");
}
