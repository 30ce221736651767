#include <string>
#include <vector>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// A model for the device with one output for each expression, such as "Add(a, b)".
Model each_of(const std::string& inputs, const std::string& type,
              const std::vector<std::string>& expressions) {
  std::string outputs;
  std::string nodes;
  for (size_t i = 0; i < expressions.size(); ++i) {
    const std::string name = "y" + std::to_string(i);
    outputs.append(i > 0 ? ", " : "").append(type).append("[] ").append(name);
    nodes.append(name).append(" = ").append(expressions[i]).append("\n");
  }
  Model model(22, "g (" + inputs + ") => (" + outputs + ") {" + nodes + "}");
  model.with_options({"--device", "vulkan", "--no-fallback"});
  return model;
}

}  // namespace

TEST_CASE("Every function of floats has a twin on the device", "[vulkan]") {
  std::vector<std::string> calls;
  for (const char* op : {"Abs",
                         "Neg",
                         "Sign",
                         "Floor",
                         "Ceil",
                         "Round",
                         "Reciprocal",
                         "Sqrt",
                         "Exp",
                         "Log",
                         "Erf",
                         "Sin",
                         "Cos",
                         "Tan",
                         "Asin",
                         "Acos",
                         "Atan",
                         "Sinh",
                         "Cosh",
                         "Tanh",
                         "Asinh",
                         "Acosh",
                         "Atanh",
                         "Relu",
                         "LeakyRelu",
                         "Sigmoid",
                         "Gelu",
                         "HardSigmoid",
                         "HardSwish",
                         "Elu",
                         "Selu",
                         "Celu",
                         "Softplus",
                         "Softsign",
                         "Mish",
                         "Shrink",
                         "ThresholdedRelu",
                         R"(Gelu<approximate = "tanh">)"}) {
    calls.push_back(std::string(op) + "(x)");
  }
  each_of("float[n] x", "float", calls)
      .emits("elementwise(ctx, shaders::gelu, x)")
      .given({"float[603]"})
      .matches_reference()
      .given({"float[377] in [-9, 9]"})
      .matches_reference()
      .given({"float[9] {0, -0.0, 1, -1, 2.5, -0.5, 1e-20, 80, -80}"})
      .matches_reference()
      .given({"float[0]"})
      .matches_reference();
}

TEST_CASE("The device keeps special values, and exact results", "[vulkan]") {
  each_of("float[n] a, float[n] b", "float",
          {"Div(a, b)", "Pow(a, b)", "Mod<fmod = 1>(a, b)", "Max(a, b)", "Sqrt(a)", "Relu(a)"})
      .given({"float[6] {nan, inf, -1, 0, 4, -8}", "float[6] {0, -1, 0.5, 0, nan, inf}"})
      .gives_exactly({"float[6] {nan, -inf, -2, nan, nan, 0}", "float[6] {1, 0, nan, 1, nan, inf}",
                      "float[6] {nan, nan, 0, nan, nan, -8}",
                      "float[6] {nan, inf, 0.5, 0, nan, inf}",
                      "float[6] {nan, inf, nan, 0, 2, nan}", "float[6] {nan, inf, 0, 0, 4, 0}"})
      .given({"float[4] {9, 16769025, -3, 81}", "float[4] {3, 0.5, 15, 0.25}"})
      .gives_exactly({"float[4] {3, 33538050, -0.2, 324}", "float[4] {729, 4095, -14348907, 3}",
                      "float[4] {0, 0, -3, 0}", "float[4] {9, 16769025, 15, 81}",
                      "float[4] {3, 4095, nan, 9}", "float[4] {9, 16769025, 0, 81}"})
      .given({"float[999] in [0, 50]", "float[999] in [-9, 9]"})
      .matches_reference();
}

TEST_CASE("The device divides zeros, infinities and NaNs with their signs", "[vulkan]") {
  const char* values = "{0, -0.0, 3, -7, inf, -inf, nan}";
  Model(14, R"(g (float[7, 1] a, float[7] b) => (float[] quotient, float[] inverse) {
                 quotient = Div(a, b)
                 inverse = Reciprocal(quotient)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({std::string("float[7, 1] ") + values, std::string("float[7] ") + values})
      .matches_reference();
}

TEST_CASE("Operands of any type broadcast on the device", "[vulkan]") {
  Model model(18, R"(g (float[a, b, c] x, float[d, e, f] z, int64[d, e, f] n, int8[c] s, uint8[c] u)
                     => (float[] w, bool[] both, int64[] rest, int8[] small, uint8[] bits)
                     <int64 seven = {-7}, int8 low = {-100}> {
                       mean = Mean(x, z, x)
                       below = Less(x, z)
                       w = Where(below, mean, z)
                       large = Greater(n, seven)
                       both = Xor(below, large)
                       square = Mul(n, n)
                       rest = Mod(square, seven)
                       twice = Add(s, s)
                       small = Clip(twice, low)
                       flipped = BitwiseNot(u)
                       bits = BitShift<direction = "RIGHT">(flipped, u)
                     })");
  model.with_options({"--device", "vulkan", "--no-fallback"});
  const auto run = [&](const std::string& x, const std::string& z) -> Model& {
    return model.given({"float" + x, "float" + z, "int64" + z + " in [-99999, 99999]",
                        "int8[49] in [-128, 127]", "uint8[49] in [0, 7]"});
  };
  for (const char* other : {"[3, 70, 49]", "[1, 1, 49]", "[1, 70, 1]", "[3, 1, 49]", "[1, 1, 1]"}) {
    run("[3, 70, 49]", other).matches_reference();
  }
  run("[2, 0, 49]", "[2, 1, 1]").matches_reference();
  run("[1, 1, 49]", "[1, 1, 2]").fails("broadcast");
}

TEST_CASE("An integer divisor that may be zero stays on the CPU", "[vulkan]") {
  Model(14, "g (int32[n] a, int32[n] b) => (int32[] y) { y = Div(a, b) }")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .refused("Div");
}
