#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// Nodes from x to y, which may use the constants of the known activations.
Model activation(const std::string& nodes) {
  return {17, R"(g (float[n] x) => (float[] y)
                   <float half = {0.5}, float one = {1}, float root = {1.4142135}, float three = {3},
                    float zero = {0}, float six = {6}, float small = {0.044715}, float k = {0.7978846}> {)" +
                  nodes + "}"};
}

void expect_activation(const std::string& name, const std::string& nodes) {
  activation(nodes)
      .also_without_rewrites()
      .emits(name + "(ctx, ")
      .omits("elementwise(ctx")
      .given({"float[99] in [-5, 5]"})
      .matches_reference();
}

}  // namespace

TEST_CASE("GELU is recognised in any order of its factors") {
  const std::string gate = "a = Div(x, root) b = Erf(a) c = Add(b, one) ";
  expect_activation("gelu", gate + "d = Mul(x, c) y = Mul(d, half)");
  activation(gate + "d = Mul(half, c) y = Mul(x, d)").emits("gelu(ctx, ");
  activation(gate + "d = Mul(half, x) y = Mul(d, c)").emits("gelu(ctx, ");
  expect_activation(
      "gelu",
      "m = Neg(x) a = Div(m, root) b = Erf(a) c = Sub(one, b) d = Mul(x, half) y = Mul(d, c)");
  const std::string tail = "e = Tanh(d) f = Add(one, e) h = Mul(x, half) y = Mul(h, f)";
  expect_activation("gelu_tanh",
                    "a = Pow(x, three) b = Mul(small, a) c = Add(x, b) d = Mul(c, k) " + tail);
  activation("a = Mul(x, small) b = Mul(a, x) c = Add(one, b) s = Mul(x, k) d = Mul(s, c) " + tail)
      .emits("gelu_tanh(ctx, ");
}

TEST_CASE("Gated activations are recognised") {
  expect_activation("swish", "a = Mul(x, root) b = Sigmoid(a) y = Mul(b, x)");
  expect_activation("hard_swish",
                    "a = Add(x, three) b = Clip(a, zero, six) c = Mul(x, b) y = Div(c, six)");
  activation("a = Sigmoid(x) y = Mul(x, a)").emits("silu(ctx, ");
  activation("a = HardSigmoid<alpha = 0.16666667>(x) y = Mul(x, a)").emits("hard_swish(ctx, ");
  activation("a = Softplus(x) b = Tanh(a) y = Mul(x, b)").emits("mish(ctx, ");
}

TEST_CASE("Lookalikes are not recognised") {
  activation("a = Div(x, three) b = Erf(a) c = Add(b, one) d = Mul(x, c) y = Mul(d, half)")
      .omits("gelu(");
  activation("a = Div(x, root) b = Erf(a) c = Sub(one, b) d = Mul(x, c) y = Mul(d, half)")
      .omits("gelu(");
  activation("a = HardSigmoid(x) y = Mul(x, a)").omits("hard_swish(");
  activation("a = Sigmoid(x) b = Relu(x) y = Mul(b, a)").omits("silu(");
}

TEST_CASE("Neutral operands go, unless they change a shape or the sign of zero") {
  activation("a = Mul(one, x) b = Div(a, one) c = Sub(b, zero) d = Pow(c, one) y = Relu(d)")
      .also_without_rewrites()
      .emits("relu(ctx, ")
      .given({"float[5]"})
      .matches_reference();
  activation("y = Add(x, zero)").emits("add(ctx, ");
  activation("y = Div(one, x)").emits("divide(ctx, ");
  Model(13, "g (int64[n] x) => (int64[] y) <int64 c = {0}> { y = Add(c, x) }").omits("add(ctx, ");
  Model(13, "g (float[n] x) => (float[] y) <float[1, 1] c = {1}> { y = Mul(x, c) }")
      .emits("multiply(ctx, ");
}

TEST_CASE("Known conditions leave the operand that they choose") {
  Model(17, R"(g (bool[n] p, float[n] x) => (bool[] q, float[] y) <bool yes = {1}, bool no = {0}> {
                 a = And(yes, p)
                 b = Or(a, no)
                 c = Not(b)
                 q = Not(c)
                 negated = Neg(x)
                 y = Where(no, x, negated)
               })")
      .also_without_rewrites()
      .omits("logic")
      .given({"bool[2] {1, 0}", "float[2] {1, 2}"})
      .gives({"bool[2] {1, 0}", "float[2] {-1, -2}"});
}

TEST_CASE("A known condition stays if the other operand widens the result, and so does one Neg") {
  Model(17, R"(g (float[1] x, float[n] z) => (float[] y) <bool yes = {1}> {
                 size = Abs(x)
                 negated = Neg(size)
                 y = Where(yes, negated, z)
               })")
      .given({"float[1] {-2}", "float[3]"})
      .gives({"float[3] {-2, -2, -2}"});
}

TEST_CASE("Whole bounds of a Clip become literals, even if they are stored as weights") {
  activation("y = Clip(x, zero, six)")
      .also_without_rewrites()
      .emits("0.0F, 6.0F)")
      .given({"float[3] {-1, 2, 7}"})
      .gives({"float[3] {0, 2, 6}"});
  activation("y = Clip(x, small, six)").emits("w.small");
}

TEST_CASE("A chain becomes one loop") {
  Model(17, R"(g (float[n, m] x, float[m] bias, float[n, 1] scale) => (float[] y) {
                 c = Constant<value = float {-2}>()
                 shifted = Sub(x, bias)
                 gate = Tanh(shifted)
                 gated = Div(shifted, c)
                 sum = Sub(gate, gated)
                 factor = Exp(scale)
                 y = Mul(sum, factor)
               })")
      .also_without_rewrites()
      .emits("math::exp(ctx, ")
      .emits("const auto difference = a - b;")
      .emits("math::tanh(difference) - (difference / (-2.0F))")
      .emits("elementwise(ctx, formula, ")
      .given({"float[37, 21]", "float[21]", "float[37, 1]"})
      .matches_reference()
      .given({"float[2, 1500]", "float[1500]", "float[2, 1]"})
      .matches_reference();
}

TEST_CASE("A short chain is written where it is used") {
  Model(17, "g (float[n] x, float[n] z) => (float[] y) { e = Exp(x) s = Sub(z, e) y = Neg(s) }")
      .emits("elementwise(ctx, [](auto a, auto b) { return -(b - math::exp(a)); }, ");
}

TEST_CASE("The length of a formula's text does not end a chain") {
  // Each step uses the one before twice, so that written out the last would have 2,048 terms.
  std::string nodes = "v0 = Tanh(x) ";
  for (int i = 1; i <= 11; ++i) {
    const std::string before = "v" + std::to_string(i - 1);
    const std::string gate = "g" + std::to_string(i);
    nodes += gate + " = HardSigmoid<alpha = 0.123456, beta = 0.654321>(" + before + ") ";
    nodes += "v" + std::to_string(i) + " = Add(" + gate + ", " + before + ") ";
  }
  Model(17, "g (float[n] x) => (float[] y) { " + nodes + "y = Neg(v11) }")
      .emits("auto y = elementwise(ctx, formula, std::move(x));")
      .given({"float[37]"})
      .matches_reference();
}

TEST_CASE("A very long chain becomes a few loops, and equal ones share their function") {
  std::string nodes;
  for (int i = 1; i <= 200; ++i) {
    nodes += "v" + std::to_string(i) + " = Softsign(v" + std::to_string(i - 1) + ") ";
  }
  Model(17, "g (float[n] v0) => (float[] v200) { " + nodes + "}")
      .omits("formula_3")
      .given({"float[37] in [-99, 99]"})
      .matches_reference();
}

TEST_CASE("A formula hides no value of the model, and no value hides it") {
  Model(17, R"(g (float[n] formula, float[n] sum) => (float[] y) {
                 both = Add(formula, sum)
                 wave = Sin(both)
                 y = Mul(wave, both)
               })")
      .given({"float[9]", "float[9]"})
      .matches_reference();
}

TEST_CASE("A file cannot bring a formula of its own") {
  Model(
      17,
      R"model(g (float[n] x) => (float[] y) { y = onnxconv.Elementwise<formula = ["exit($0)"]>(x) })model")
      .refused("only rewrites may use the domain onnxconv");
}

TEST_CASE("A chain keeps values that others need, and the rank that a constant gives") {
  Model(17, R"(g (float[n] x) => (float[] kept, float[] y) {
                 c = Constant<value = float[1, 1] {3}>()
                 kept = Exp(x)
                 wide = Mul(kept, c)
                 y = Sqrt(wide)
               })")
      .also_without_rewrites()
      .emits("math::exp(ctx, ")
      .given({"float[5]"})
      .matches_reference();
}

TEST_CASE("Elementwise ops let Transposes meet and cancel") {
  Model(
      17,
      R"(g (float[n, h, w, 3] x, float[n, h, w, 3] z, float[n, 1, 1, 3] s, float[3, 1, 1] bias) => (float[] y) {
                 a = Transpose<perm = [0, 3, 1, 2]>(x)
                 b = Transpose<perm = [0, 3, 1, 2]>(z)
                 t = Transpose<perm = [0, 3, 1, 2]>(s)
                 gate = Sigmoid(t)
                 shifted = Add(a, bias)
                 excited = Mul(gate, shifted)
                 lower = Less(a, b)
                 chosen = Where(lower, excited, b)
                 y = Transpose<perm = [0, 2, 3, 1]>(chosen)
               })")
      .with_weights({"bias = float[3, 1, 1]"})
      .also_without_rewrites()
      .omits("transpose(")
      .given({"float[2, 4, 5, 3]", "float[2, 4, 5, 3]", "float[2, 1, 1, 3]"})
      .matches_reference();
}

TEST_CASE("A Transpose stays where passing it would take a second one") {
  Model(17, "g (float[4, 5] x, float[5, 4] z) => (float[] y) { a = Transpose(x) y = Add(z, a) }")
      .emits("add(ctx, std::move(z), ");
}

TEST_CASE("An activation that is written out stays so before a comparison") {
  Model(17, R"(g (float[n] x) => (float[] y) {
                 three = Constant<value = float {3}>()
                 zero = Constant<value = float {0}>()
                 six = Constant<value = float {6}>()
                 shifted = Add(x, three)
                 gate = Clip(shifted, zero, six)
                 product = Mul(x, gate)
                 active = Div(product, six)
                 y = Ceil(active)
               })")
      .omits("hard_swish")
      .given({"float[5] {-3, 3, 7, 49, 0}"})
      .gives_exactly({"float[5] {0, 3, 7, 49, 0}"});
}
