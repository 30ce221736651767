#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// The plugin takes the place of this function, which gives the reference its meaning.
Model with_function(const std::string& graph) {
  return {17, graph + R"(
    <domain: "com.example", opset_import: ["" : 17]>
    Distance (x, centres) => (y) {
      axis = Constant<value_ints = [-2]>()
      last = Constant<value_ints = [-1]>()
      points = Unsqueeze(x, axis)
      differences = Sub(points, centres)
      sizes = Abs(differences)
      y = ReduceSum<keepdims = 0>(sizes, last)
    })"};
}

}  // namespace

TEST_CASE("A Relu joins the call") {
  Model(17, R"(g (float[n, 2] x, float[3, 2] centres, float[3] bias) => (float[n, 3] y) {
    distances = com.example.Distance(x, centres, bias)
    y = Relu(distances)
  })")
      .with_weights({"centres = float[3, 2] {0, 0, 1, 1, 4, -1}", "bias = float[3] {-2, -2, 1}"})
      .emits(".clamp = {.low = 0")
      .omits("relu(")
      .also_without_rewrites()
      .given({"float[2, 2] {1, 2, 0, 0}"})
      .gives({"float[2, 3] {1, 0, 7, 0, 0, 6}"});
}

TEST_CASE("A bias, a residual and a Tanh join the call") {
  with_function(R"(g (float[n, 3] x, float[m, 21] r, float[21, 3] centres, float[21] radii)
                   => (float[] y) {
    distances = com.example.Distance(x, centres)
    shifted = Sub(distances, radii)
    sum = Add(shifted, r)
    y = Tanh(sum)
  })")
      .with_weights({"centres = float[21, 3]", "radii = float[21] in [1, 3]"})
      .emits("kernels/distance.hpp")
      .emits("custom::distance(")
      .emits(".bias =")
      .emits(".residual =")
      .emits(".activation =")
      .also_without_rewrites()
      .given({"float[50, 3]", "float[50, 21]"})
      .matches_reference()
      .given({"float[1, 3]", "float[4, 21]"})
      .matches_reference()
      .given({"float[0, 3] {}", "float[0, 21] {}"})
      .gives({"float[0, 21] {}"});
}

TEST_CASE("A result that the model also needs on its own stays apart") {
  Model(17, R"(g (float[n, 2] x, float[3, 2] centres) => (float[n, 3] distances, float[n, 3] y) {
    distances = com.example.Distance(x, centres)
    y = Tanh(distances)
  })")
      .omits(".activation");
}

TEST_CASE("A bias must have a number for each centre") {
  Model(17, R"(g (float[n, 2] x, float[3, 2] centres, float[2] bias) => (float[n, 3] y) {
    y = com.example.Distance(x, centres, bias)
  })")
      .refused("the biases and the channels");
}
