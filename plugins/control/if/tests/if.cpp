#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("If runs one branch, whose rank may differ from the other's") {
  Model(16, R"(g (bool c, float[n] x) => (float[] y, float[] z) <int64[1] zero = {0}> {
                 y, z = If(c) <
                   then_branch = t () => (float[] a, float[] b) { a = Unsqueeze(x, zero) b = Neg(x) },
                   else_branch = e () => (float[] a, float[] b) { a = Add(x, x) b = Identity(x) }>
               })")
      .infers({"float[...]", "float[n]"})
      .emits("if (c.item()) {")
      .given({"bool {1}", "float[2] {1, 2}"})
      .gives({"float[1, 2] {1, 2}", "float[2] {-1, -2}"})
      .given({"bool {0}", "float[2] {1, 2}"})
      .gives({"float[2] {2, 4}", "float[2] {1, 2}"});
}

TEST_CASE("Nested Ifs capture values and constants, and leave them intact") {
  Model(16, R"(g (bool[1] c, bool d, float[2] x) => (float[] y) <float[2] k = {10, 20}> {
                 outer = Neg(x)
                 chosen = If(c) <
                   then_branch = t () => (float[] a) {
                     inner = Add(outer, k)
                     a = If(d) <then_branch = tt () => (float[] b) { b = Mul(inner, outer) },
                                else_branch = te () => (float[] b) { b = Identity(k) }>
                   },
                   else_branch = e () => (float[] a) { a = Neg(outer) }>
                 y = Add(chosen, outer)
               })")
      .given({"bool[1] {1}", "bool {1}", "float[2] {1, 2}"})
      .gives({"float[2] {-10, -38}"})
      .given({"bool[1] {1}", "bool {0}", "float[2] {1, 2}"})
      .gives({"float[2] {9, 18}"})
      .given({"bool[1] {0}", "bool {1}", "float[2] {1, 2}"})
      .gives({"float[2] {0, 0}"});
}

namespace {

constexpr const char* squeeze_if_single = R"(
  g (float[n] x) => (float[] y) <int64[1] one = {1}, int64[1] zero = {0}> {
    shape = Shape(x)
    single = Equal(shape, one)
    y = If(single) <then_branch = t () => (float[] a) { a = Squeeze(x, zero) },
                    else_branch = e () => (float[] a) { a = Neg(x) }>
  })";

}  // namespace

TEST_CASE("A condition on dims is an integer test") {
  Model(16, squeeze_if_single)
      .emits("if (n == 1) {")
      .given({"float[1] {5}"})
      .gives({"float {5}"})
      .given({"float[2] {5, 6}"})
      .gives({"float[2] {-5, -6}"});
}

TEST_CASE("A known condition leaves one branch, even if the other is invalid") {
  Model(16, squeeze_if_single).with_options({"--dim", "n=3"}).omits("if (").infers({"float[3]"});
}

TEST_CASE("A dim that a branch makes is read after it") {
  Model(16, R"(g (bool c, float[n] x) => (int64[] y) {
                 v = If(c) <then_branch = t () => (float[] a) { a = Concat<axis = 0>(x, x) },
                            else_branch = e () => (float[] a) { a = Identity(x) }>
                 y = Shape(v)
               })")
      .given({"bool {1}", "float[3]"})
      .gives({"int64[1] {6}"})
      .given({"bool {0}", "float[3]"})
      .gives({"int64[1] {3}"});
}

TEST_CASE("If refuses branches and conditions that do not fit") {
  Model(16, R"(g (bool c, float x, int64 i) => (float[] y) {
                 y = If(c) <then_branch = t () => (float[] a) { a = Identity(x) },
                            else_branch = e () => (int64[] a) { a = Identity(i) }>
               })")
      .refused("must agree in all but shape");
  Model(16, R"(g (bool c, float x) => (float[] y, float[] z) {
                 y, z = If(c) <then_branch = t () => (float[] a) { a = Identity(x) },
                               else_branch = e () => (float[] a) { a = Identity(x) }>
               })")
      .refused("its then_branch has 1");
  Model(16, R"(g (bool[2] c, float x) => (float[] y) {
                 y = If(c) <then_branch = t () => (float[] a) { a = Identity(x) },
                            else_branch = e () => (float[] a) { a = Identity(x) }>
               })")
      .refused("must have one element");
}

TEST_CASE("If passes an empty tensor, and fails on a condition that has not one element") {
  Model(16, R"(g (bool[k] c, float[n] x) => (float[] y) {
                 y = If(c) <then_branch = t () => (float[] a) { a = Neg(x) },
                            else_branch = e () => (float[] a) { a = Identity(x) }>
               })")
      .given({"bool[1] {1}", "float[0] {}"})
      .gives({"float[0] {}"})
      .given({"bool[0] {}", "float[1]"})
      .fails("single element");
}
