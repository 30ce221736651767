#include <string>
#include <vector>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// A graph with one output for each op, all applied to the same vector.
Model each_of(const std::string& type, const std::vector<std::string>& ops) {
  std::string outputs;
  std::string nodes;
  for (size_t i = 0; i < ops.size(); ++i) {
    const std::string name = "y" + std::to_string(i);
    outputs.append(i > 0 ? ", " : "").append(type).append("[] ").append(name);
    nodes.append(name).append(" = ").append(ops[i]).append("(x)\n");
  }
  return {22, "g (" + type + "[n] x) => (" + outputs + ") {" + nodes + "}"};
}

}  // namespace

TEST_CASE("Maths functions match the reference") {
  each_of("float", {"Abs",  "Neg",  "Sign", "Floor", "Ceil",  "Round", "Reciprocal",
                    "Sqrt", "Exp",  "Log",  "Erf",   "Tan",   "Asin",  "Acos",
                    "Atan", "Sinh", "Cosh", "Tanh",  "Asinh", "Acosh", "Atanh"})
      .given({"float[203]"})
      .matches_reference()
      .given({"float[77] in [-9, 9]"})
      .matches_reference();
}

TEST_CASE("Sine and cosine hold far from zero") {
  each_of("float", {"Sin", "Cos"})
      .given({"float[500] in [-7, 7]"})
      .matches_reference()
      .given({"float[500] in [-8000, 8000]"})
      .matches_reference()
      .given({"float[3] {1e10, inf, 0}"})
      .gives({"float[3] {-0.48750603, nan, 0}", "float[3] {0.87311962, nan, 1}"});
}

TEST_CASE("Activations match the reference, in wide and narrow floats") {
  const std::vector<std::string> ops{"Relu",
                                     "LeakyRelu<alpha = 0.3>",
                                     "Sigmoid",
                                     "Gelu",
                                     R"(Gelu<approximate = "tanh">)",
                                     "HardSigmoid",
                                     "HardSwish",
                                     "Elu<alpha = 2.0>",
                                     "Selu",
                                     "Softplus",
                                     "Softsign",
                                     "Mish",
                                     "ThresholdedRelu",
                                     "Shrink<bias = 0.25>"};
  for (const std::string type : {"float", "double", "float16"}) {
    each_of(type, ops).given({type + "[101] in [-6, 6]"}).matches_reference();
  }
}

TEST_CASE("Activations neither overflow nor lose small values") {
  each_of("float", {"Softplus", "Mish", "Sigmoid", "Celu<alpha = 2.0>"})
      .given({"float[3] {200, -200, -12}"})
      .gives({"float[3] {200, 0, 6.1441935e-6}", "float[3] {200, 0, -7.3730322e-5}",
              "float[3] {1, 0, 6.1441746e-6}", "float[3] {200, -2, -1.9950425}"});
}

TEST_CASE("Common exponents have their own kernels") {
  Model(15, R"(g (float[n] x, float[n] e) => (float[] a, float[] b, float[] c, float[] d)
                 <float two = {2}, int64 three = {3}, float half = {0.5}> {
                 a = Pow(x, two)
                 b = Pow(x, three)
                 c = Pow(x, half)
                 d = Pow(x, e)
               })")
      .emits("square(ctx, x)")
      .emits("cube(ctx, x)")
      .emits("math::sqrt(ctx, x)")
      .given({"float[2] {4, -2}", "float[2] {1.5, 5}"})
      .gives_exactly(
          {"float[2] {16, 4}", "float[2] {64, -8}", "float[2] {2, nan}", "float[2] {8, -32}"});
}

TEST_CASE("IsNaN and IsInf tell the special values apart") {
  Model(20, R"(g (float[4] x) => (bool[] a, bool[] b, bool[] c) {
                 a = IsNaN(x)
                 b = IsInf(x)
                 c = IsInf<detect_positive = 0>(x)
               })")
      .given({"float[4] {nan, inf, -inf, 1}"})
      .gives({"bool[4] {1, 0, 0, 0}", "bool[4] {0, 1, 1, 0}", "bool[4] {0, 0, 1, 0}"});
}

TEST_CASE("Doubles go a vector at a time, with a rest") {
  each_of("double", {"Floor", "Ceil", "Round", "Sqrt", "Sin", "Cos", "Tanh"})
      .given({"double[203] in [-9, 9]"})
      .matches_reference()
      .given({"double[19] in [-1e7, 1e7]"})
      .matches_reference();
}

TEST_CASE("IsNaN and IsInf read the bits of 16-bit floats") {
  Model(20, R"(g (float[n] x) => (bool[] a, bool[] b, bool[] c) {
                 half = Cast<to = 10>(x)
                 brain = Cast<to = 16>(x)
                 a = IsNaN(half)
                 b = IsInf<detect_negative = 0>(half)
                 c = IsInf(brain)
               })")
      .given({"float[5] {nan, inf, -inf, 65504, 1e5}"})
      .gives({"bool[5] {1, 0, 0, 0, 0}", "bool[5] {0, 1, 0, 0, 1}", "bool[5] {0, 1, 1, 0, 0}"});
}

TEST_CASE("Log1p and Expm1 keep the digits of small numbers") {
  Model(29, R"(g (float[n] x) => (float[] a, float[] b) {
                 logarithm = Log1p(x)
                 power = Expm1(x)
                 a = Div(logarithm, x)
                 b = Div(power, x)
               })")
      .given({"float[6] {1e-30, -1e-9, 1e-5, 0.01, -0.75, 3}"})
      .matches_reference();
}
