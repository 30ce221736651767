// What the fast methods must leave as the file has it: exact answers, and the reach of a NaN.
#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// A tensor [1, channels, size, size] in ONNX text, with `number(channel, row, column)` in it.
template <class Number>
std::string image(int channels, int size, const Number& number) {
  std::string text = "float[1, " + std::to_string(channels) + ", " + std::to_string(size) + ", " +
                     std::to_string(size) + "] {";
  for (int i = 0; i < channels * size * size; ++i) {
    text += (i > 0 ? ", " : "") + std::string(number(i / size / size, i / size % size, i % size));
  }
  return text + "}";
}

std::string mask_with_hole() {
  return image(32, 24, [](int, int row, int column) {
    return row > 4 && row < 11 && column > 6 && column < 14 ? "0" : "1";
  });
}

std::string ones_but_one(int channels, int row, int column, const char* odd) {
  return image(channels, 24,
               [&](int c, int i, int j) { return c == 1 && i == row && j == column ? odd : "1"; });
}

}  // namespace

TEST_CASE("The last layer before a comparison keeps its zeros and its division") {
  Model(17, R"(g (float[1, 32, h, w] mask, float[32, 32, 3, 3] ones, float[32] tenth)
               => (bool[] hole, bool[] full, float[] shifted) {
                 sums = Conv<pads = [1, 1, 1, 1]>(mask, ones)
                 zero = Constant<value = float {0}>()
                 turned = Transpose<perm = [0, 1, 3, 2]>(sums)
                 hole = Equal(turned, zero)
                 again = Conv(mask, ones)
                 count = Constant<value = float {288}>()
                 mean = Div(again, count)
                 one = Constant<value = float {1}>()
                 full = Equal(mean, one)
                 biased = Conv<strides = [2, 2]>(mask, ones, tenth)
                 whole = Constant<value = float {288.1}>()
                 gap = Sub(biased, whole)
                 shifted = Sign(gap)
               })")
      .with_weights({"ones = float[32, 32, 3, 3] in [1, 1]", "tenth = float[32] in [0.1, 0.1]"})
      .emits(".exact = true")
      .omits(".bias =")
      .given({mask_with_hole()})
      .matches_reference();
}

TEST_CASE("A layer stays exact when it takes over the op that asks for that") {
  // One filter of the other sign keeps the sums from being plain for that reason.
  std::string filters = "float[32, 32, 3, 3] {-1";
  for (int i = 1; i < 32 * 32 * 9; ++i) {
    filters += ", 1";
  }
  Model(17, R"(g (float[1, 32, h, w] mask, float[32, 32, 3, 3] ones) => (float[] y) {
                 sums = Conv<pads = [1, 1, 1, 1]>(mask, ones)
                 y = Floor(sums)
               })")
      .with_weights({"ones = " + filters + "}"})
      .emits(".exact = true, .activation =")
      .given({mask_with_hole()})
      .matches_reference();
}

TEST_CASE("A box filter keeps its zeros and its sign for a root or a division") {
  Model(17, R"(g (float[1, 32, h, w] mask, float[32, 32, 3, 3] box) => (float[] root, float[] y) {
                 sums = Conv<pads = [1, 1, 1, 1]>(mask, box)
                 root = Sqrt(sums)
                 tiny = Constant<value = float {1e-8}>()
                 safe = Add(sums, tiny)
                 y = Div(sums, safe)
               })")
      .with_weights({"box = float[32, 32, 3, 3] in [0.1, 1]"})
      .given({mask_with_hole()})
      .matches_reference();
}

TEST_CASE("An error in the Concat between two layers gives shapes with the channels first") {
  Model(17,
        R"(g (float[1, 3, h, w] x, float[1, 3, k, l] z, float[2, 3, 1, 1] u, float[5, 4, 1, 1] v)
               => (float[] y) {
                 a = Conv(x, u)
                 b = Conv(z, u)
                 both = Concat<axis = 1>(a, b)
                 y = Conv(both, v)
               })")
      .with_weights({"u = float[2, 3, 1, 1]", "v = float[5, 4, 1, 1]"})
      .given({"float[1, 3, 5, 7]", "float[1, 3, 6, 7]"})
      .fails("cannot concat [1, 2, 5, 7] with [1, 2, 6, 7]");
}

TEST_CASE("The layers before that one stay fast") {
  Model(17, R"(g (float[1, 8, h, w] x, float[8, 8, 3, 3] u, float[8, 8, 1, 1] v, float[8, 1, 1] s)
               => (bool[] y) {
                 first = Conv(x, u)
                 scaled = Mul(first, s)
                 last = Conv(scaled, v)
                 y = Greater(last, s)
               })")
      .with_weights({"u = float[8, 8, 3, 3]", "v = float[8, 8, 1, 1]", "s = float[8, 1, 1]"})
      .omits(".exact")
      .omits("multiply(")
      .given({"float[1, 8, 4, 5]"})
      .matches_reference();
}

TEST_CASE("Exactness is found through the bodies of If and Loop") {
  Model(17,
        R"(g (float[1, 32, h, w] mask, bool c, int64 n, float[32, 32, 3, 3] ones) => (bool[] y) {
                 zero = Constant<value = float {0}>()
                 picked = If(c) <
                   then_branch = t () => (float[] a) { a = Conv<pads = [1, 1, 1, 1]>(mask, ones) },
                   else_branch = e () => (float[] b) { b = Neg(mask) }>
                 carried = Loop(n, "", picked) <
                   body = each (int64 i, bool go, float[] x) => (bool on, float[] next) {
                     on = Identity(go)
                     next = Add(x, x)
                   }>
                 y = Equal(carried, zero)
               })")
      .with_weights({"ones = float[32, 32, 3, 3] in [1, 1]"})
      .emits(".exact = true")
      .given({mask_with_hole(), "bool {1}", "int64 {2}"})
      .matches_reference();
}

TEST_CASE("A NaN, an infinity or a huge number reaches only the results that depend on it") {
  Model model(17, R"(g (float[1, 32, h, w] x, float[40, 32, 3, 3] dense, float[32, 4, 3, 3] narrow,
                        float[32, 32, 3, 3] wide, float[32] bias)
                     => (float[] a, float[] b, float[] c) {
                       top = Constant<value = float {1000}>()
                       plain = Conv<pads = [1, 1, 1, 1]>(x, dense)
                       size = Abs(plain)
                       a = Min(size, top)
                       grouped = Conv<group = 8, pads = [1, 0, 1, 2]>(x, narrow, bias)
                       b = Min(grouped, top)
                       dilated = Conv<pads = [2, 2, 2, 2], dilations = [2, 2]>(x, wide, bias)
                       side = Conv<pads = [1, 1, 1, 1]>(x, wide)
                       sum = Add(dilated, side)
                       total = Abs(sum)
                       c = Min(total, top)
                     })");
  model
      .with_weights({"dense = float[40, 32, 3, 3] in [-0.1, 1]",
                     "narrow = float[32, 4, 3, 3] in [0.1, 1]",
                     "wide = float[32, 32, 3, 3] in [-0.1, 1]", "bias = float[32]"})
      .emits(".joined = 4")
      .emits(".residual =");
  for (const char* odd : {"nan", "inf", "1e20", "3e38"}) {
    model.given({ones_but_one(32, 9, 14, odd)}).matches_reference();
  }
  model.given({ones_but_one(32, 0, 23, "nan")}).matches_reference();
}

TEST_CASE("An error in a layer names all its nodes, and gives shapes with the channels first") {
  Model(
      17,
      R"(g (float[1, c, h, w] x, float[1, 3, k, l] other, float[6, 3, 3, 3] u, float[6, 3, 1, 1] v,
                  float[1, 3, m, n] third) => (float[] y) {
                 ["side"] b = Conv(other, v)
                 ["main"] a = Conv(x, u)
                 ["join"] sum = Add(a, b)
                 ["act"] active = Relu(sum)
                 ["late"] d = Conv(third, v)
                 ["stack"] y = Concat<axis = 1>(active, d)
               })")
      .with_weights({"u = float[6, 3, 3, 3]", "v = float[6, 3, 1, 1]"})
      .given({"float[1, 3, 9, 10]", "float[1, 3, 8, 9]", "float[1, 3, 7, 8]"})
      .fails(
          "cannot broadcast the shapes [1, 6, 8, 9] and [1, 6, 7, 8], in the step that fuses "
          "node \"side\" (Conv, opset 17), node \"join\" (Add, opset 17), node \"act\" (Relu, "
          "opset 17)")
      .given({"float[1, 4, 9, 10]", "float[1, 3, 7, 8]", "float[1, 3, 7, 8]"})
      .fails("cannot convolve [1, 4, 9, 10] with filters for 3 channels")
      .given({"float[1, 3, 9, 10]", "float[1, 3, 7, 8]", "float[1, 3, 5, 4]"})
      .fails("cannot concat [1, 6, 7, 8] with [1, 6, 5, 4], in node \"stack\" (Concat, opset 17)");
}
