#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// A graph that normalizes x over `axes` into `normal`, and then goes on with `rest`.
std::string written_out(const std::string& signature, const std::string& axes,
                        const std::string& rest) {
  return "g " + signature + R"( <float two = {2}, float epsilon = {0.125}> {
           mean = ReduceMean<axes = )" +
         axes + R"(>(x)
           centered = Sub(x, mean)
           square = Pow(centered, two)
           variance = ReduceMean<axes = )" +
         axes + R"(>(square)
           sum = Add(variance, epsilon)
           deviation = Sqrt(sum)
           normal = Div(centered, deviation)
           )" +
         rest + "}";
}

const std::string affine = "scaled = Mul(normal, s)  y = Add(t, scaled)";

}  // namespace

TEST_CASE("A layer norm that is written out becomes one call") {
  Model(11,
        written_out("(float[a, b, 20] x, float[20] s, float[20] t) => (float[] y)", "[-1]", affine))
      .also_without_rewrites()
      .emits("layer_norm(ctx, std::move(x), std::move(s), std::move(t), {.epsilon = 0.125")
      .given({"float[2, 3, 20]", "float[20]", "float[20]"})
      .matches_reference();
}

TEST_CASE("A layer norm across an image's channels is recognized") {
  Model(13, written_out("(float[a, 6, h, w] x, float[6, 1, 1] s, float[6, 1, 1] t) => (float[] y)",
                        "[1]", affine))
      .also_without_rewrites()
      .emits("layer_norm(")
      .given({"float[2, 6, 5, 6]", "float[6, 1, 1]", "float[6, 1, 1]"})
      .matches_reference();
}

TEST_CASE("A scale stays outside if it varies by row, or if the unscaled result is used") {
  Model(13, written_out("(float[a, 4] x, float[a, 1] s, float[4] t) => (float[] y)", "[1]", affine))
      .emits("layer_norm(ctx, std::move(x), {}, {}")
      .given({"float[4, 4]", "float[4, 1]", "float[4]"})
      .matches_reference();
  Model(13, written_out("(float[a, 4] x, float[4] s, float[4] t) => (float[] y, float[] normal)",
                        "[1]", affine))
      .emits("layer_norm(ctx, std::move(x), {}, {}");
}

TEST_CASE("A normalization over a leading axis is left alone") {
  Model(13, written_out("(float[a, 4] x, float[4] s, float[4] t) => (float[] y)", "[0]", affine))
      .omits("_norm(");
}

TEST_CASE("An RMS norm that is written out becomes one call") {
  const auto graph = [](const std::string& exponent) {
    return R"(g (float[a, 24] x, float[24] s) => (float[] y)
                  <float epsilon = {0.25}, int64[1] last = {-1}, float exponent = {)" +
           exponent + R"(}> {
                square = Pow(x, exponent)
                mean = ReduceMean(square, last)
                sum = Add(mean, epsilon)
                root = Sqrt(sum)
                inverse = Reciprocal(root)
                normal = Mul(x, inverse)
                y = Mul(s, normal)
              })";
  };
  Model(18, graph("2"))
      .also_without_rewrites()
      .emits("rms_norm(ctx, std::move(x), std::move(s), {.epsilon = 0.25")
      .given({"float[5, 24]", "float[24]"})
      .matches_reference();
  Model(18, graph("4")).omits("rms_norm(");
}
