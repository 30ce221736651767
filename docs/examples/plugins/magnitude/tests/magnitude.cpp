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
