#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("An optional input is tested and read") {
  Model(18, "g (optional(float[n]) x) => (bool y) { y = OptionalHasElement(x) }")
      .given({"none"})
      .gives({"bool {0}"})
      .given({"float[0] {}"})
      .gives({"bool {1}"});
  Model(18, "g (optional(seq(int32[n])) x) => (seq(int32[]) y) { y = OptionalGetElement(x) }")
      .given({"seq(int32[1] {1}; int32[2] {2, 3})"})
      .gives({"seq(int32[1] {1}; int32[2] {2, 3})"})
      .given({"none"})
      .fails("is empty");
}

TEST_CASE("Optional wraps a value or nothing, and a branch may give either") {
  Model(18, R"(g (bool c, float[2] x) => (optional(float[]) y) {
                 y = If(c) <then_branch = t () => (optional(float[]) a) { a = Optional(x) },
                            else_branch = e () => (optional(float[]) a) { a = Optional<type: type_proto = float[2]>() }>
               })")
      .given({"bool {1}", "float[2] {1, 2}"})
      .gives({"float[2] {1, 2}"})
      .given({"bool {0}", "float[2] {1, 2}"})
      .gives({"none"});
}

TEST_CASE("Presence that is known leaves no code") {
  Model(18, R"(g (float[2] x) => (bool a, bool b, bool c, float[] y) {
                 wrapped = Optional(x)
                 a = OptionalHasElement(wrapped)
                 b = OptionalHasElement(x)
                 c = OptionalHasElement()
                 y = OptionalGetElement(wrapped)
               })")
      .omits("optional")
      .given({"float[2] {1, 2}"})
      .gives({"bool {1}", "bool {1}", "bool {0}", "float[2] {1, 2}"});
}

TEST_CASE("Optional needs an input or a type") {
  Model(18, "g () => (optional(float[]) y) { y = Optional() }").refused("the attribute type");
}
