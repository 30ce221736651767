#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

Model magnitude_of(const std::string& inputs) {
  return {17, "g (" + inputs + R"() => (float[n] y) {
    aa = Mul(a, a)
    bb = Mul(b, b)
    sum = Add(aa, bb)
    y = Sqrt(sum)
  })"};
}

}  // namespace

TEST_CASE("Four nodes become one") {
  magnitude_of("float[n] a, float[n] b")
      .emits("custom::magnitude(")
      .also_without_rewrites()
      .given({"float[2] {3, 5}", "float[2] {4, -12}"})
      .gives({"float[2] {5, 13}"});
}

TEST_CASE("An option chooses the formula that does not overflow") {
  magnitude_of("float[n] a, float[n] b")
      .with_options({"--plugin-option", "magnitude.formula=hypot"})
      .given({"float[1] {3e30}", "float[1] {4e30}"})
      .gives({"float[1] {5e30}"});
}

TEST_CASE("Operands that broadcast are left alone") {
  magnitude_of("float[n] a, float[1] b").omits("custom::magnitude(");
}

TEST_CASE("A result that is rounded down keeps the file's formula") {
  Model(17, R"(g (float[n] a, float[n] b) => (float[n] y) {
    aa = Mul(a, a)
    bb = Mul(b, b)
    sum = Add(aa, bb)
    root = Sqrt(sum)
    y = Floor(root)
  })")
      .emits("custom::magnitude(")
      .with_options({"--plugin-option", "magnitude.formula=hypot"})
      .omits("custom::magnitude");
}

TEST_CASE("The magnitude of constants goes into the weights of the MatMul that it scales") {
  Model(17, R"(g (float[n, 2] x, float[2, 2] w, float[2] re, float[2] im) => (float[n, 2] y) {
    product = MatMul(x, w)
    gain = com.example.Magnitude(re, im)
    y = Mul(product, gain)
  })")
      .with_weights(
          {"w = float[2, 2] {1, 0, 0, 1}", "re = float[2] {3, 5}", "im = float[2] {4, -12}"})
      .omits("custom::magnitude")
      .omits("multiply(")
      .given({"float[1, 2] {1, 2}"})
      .gives({"float[1, 2] {5, 26}"});
}

TEST_CASE("Large constants are not folded") {
  magnitude_of("float[65] a, float[65] b")
      .with_weights({"a = float[65]", "b = float[65]"})
      .emits("magnitude.hpp");
}
