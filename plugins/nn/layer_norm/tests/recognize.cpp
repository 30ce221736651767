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

namespace {

// x * gain + shift, where `rest` makes the shift from the mean.
std::string as_keras(const std::string& average, const std::string& rest) {
  return R"(g (float[a, b, 20] x, float[20] s, float[20] t) => (float[] y) <float epsilon = {0.125}> {
              mean = )" +
         average + R"((x)
              centered = Sub(x, mean)
              square = Mul(centered, centered)
              variance = )" +
         average + R"((square)
              sum = Add(variance, epsilon)
              deviation = Sqrt(sum)
              inverse = Reciprocal(deviation)
              gain = Mul(inverse, s)
              scaled = Mul(x, gain)
              )" +
         rest + "  y = Add(scaled, shift) }";
}

}  // namespace

TEST_CASE("Keras's layer norm becomes one call") {
  for (const std::string& graph :
       {as_keras("GlobalAveragePool",
                 "less = Neg(mean)  part = Mul(less, gain)  shift = Add(part, t)"),
        as_keras("ReduceMean<axes = [2]>", "part = Mul(mean, gain)  shift = Sub(t, part)"),
        as_keras("GlobalAveragePool", "less = Neg(mean)  shift = Mul(less, gain)")}) {
    Model(13, graph)
        .emits("layer_norm(ctx, std::move(x), std::move(s), ")
        .omits("elementwise(")
        .given({"float[2, 3, 20]", "float[20]", "float[20]"})
        .matches_reference();
  }
  Model(13, as_keras("GlobalAveragePool", "part = Mul(mean, gain)  shift = Add(t, part)"))
      .omits("layer_norm(");
}

TEST_CASE("A layer norm that Keras 2 wrote as a batch norm of rows becomes one call") {
  const auto graph = [](const std::string& count) {
    return R"(g (float[a, b, 20] x) => (float[] y)
              <int64[4] channels = {1, -1, 20, 1}, int64[3] others = {0, 2, 3}, float zero = {0},
               float one = {1}, float count = {)" +
           count + R"(}> {
                rows = Reshape(x, channels)
                kept = ReduceMean<axes = [0, 2, 3]>(rows)
                centered = Sub(rows, kept)
                squares = ReduceSumSquare<axes = [0, 2, 3], keepdims = 0>(centered)
                variance = Div(squares, count)
                mean = Squeeze(kept, others)
                length = Shape(mean)
                zeros = Expand(zero, length)
                ones = Expand(one, length)
                normal = BatchNormalization<epsilon = 0.125>(rows, ones, zeros, mean, variance)
                shape = Shape(x)
                y = Reshape(normal, shape)
              })";
  };
  Model(13, graph("20")).emits("layer_norm(").given({"float[2, 3, 20]"}).matches_reference();
  Model(13, graph("19")).omits("layer_norm(");
}
