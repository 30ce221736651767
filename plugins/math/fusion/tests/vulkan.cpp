#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("A chain is one shader, and so is a gate over slices", "[vulkan]") {
  Model(18, R"(g (float[b, n, 24] x, float[n, 1] scale) => (float[] y, float[] z, float[] whole)
               <float half = {-0.5}, float three = {3}> {
                 signal, gate = Split<axis = -1, num_outputs = 2>(x)
                 bounded = Tanh(signal)
                 open = Sigmoid(gate)
                 y = Mul(open, bounded)
                 scaled = Mul(x, scale)
                 less = Sub(scaled, half)
                 power = Exp(less)
                 z = Neg(power)
                 rounded = Round(x)
                 triple = Mul(rounded, three)
                 third = Div(triple, three)
                 whole = Floor(third)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits("elementwise_of_slices<2>(ctx, shaders::")
      .omits("shaders::neg")
      .given({"float[3, 43, 24] in [-90, 90]", "float[43, 1] in [-0.01, 0.01]"})
      .matches_reference()
      .given({"float[1, 1, 24]", "float[1, 1]"})
      .matches_reference()
      .given({"float[2, 0, 24] {}", "float[0, 1] {}"})
      .gives({"float[2, 0, 12] {}", "float[2, 0, 24] {}", "float[2, 0, 24] {}"});
}
