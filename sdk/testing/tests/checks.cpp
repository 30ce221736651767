// Each check can pass, and each can fail: a case marked [!shouldfail] fails unless its check does.
#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

Model join() {
  return {13, "g (float[n] a, float[1] b) => (float[] y) { y = Concat<axis = 0>(a, b) }"};
}

Model join_numbers() { return join().given({"float[1] {1}", "float[1] {1000}"}); }

}  // namespace

TEST_CASE("checks that hold pass") {
  join_numbers().gives({"float[2] {1, 1000.5}"}).gives_exactly({"float[2] {1, 1e3}"});
  join().given({"float[2] {-inf, nan}", "float[1] in [3, 3]"}).gives({"float[3] {-inf, nan, 3}"});
  join().given({"float[9]", "float[1]"}).matches_reference();
  join().given({"float[1]", "float[2]"}).fails("must be 1");
  join().emits("concat").omits("gather").infers({"float[n + 1]"});
  join().with_options({"--dim", "n=2"}).infers({"float[3]"});
  join().with_options({"--dim", "m=2"}).refused("--dim");
}

TEST_CASE("weights take the place of inputs") {
  join()
      .with_weights({"b = float[1] {5}"})
      .also_without_rewrites()
      .given({"float[1] {4}"})
      .gives({"float[2] {4, 5}"});
}

TEST_CASE("values of every kind reach the model and the reference") {
  Model(21, R"(g (seq(float[n]) s, optional(int64) o, string[2] t, uint64 u, bfloat16[1] h) =>
                 (seq(float[n]) s, optional(int64) o, string[2] t, uint64 u, bfloat16[1] h) {})")
      .given({"seq(float[0] {}; float[1] {1})", "none", R"(string[2] {"", "\"}"})",
              "uint64 {18446744073709551615}", "bfloat16[1] {1.001}"})
      .gives_exactly({"seq(float[0] {}; float[1] {1})", "none", R"(string[2] { "" , "\"}" })",
                      "uint64 {0xffffffffffffffff}", "bfloat16[1] {1}"})
      .given({"seq(float[3])", "int64", "string[2]", "uint64", "bfloat16[1]"})
      .matches_reference();
}

TEST_CASE("a wrong value fails", "[!shouldfail]") { join_numbers().gives({"float[2] {1, 1002}"}); }

TEST_CASE("a near miss is not exact", "[!shouldfail]") {
  join_numbers().gives_exactly({"float[2] {1, 1000.001}"});
}

TEST_CASE("a wrong number of outputs fails", "[!shouldfail]") { join_numbers().gives({}); }

TEST_CASE("text that is no value fails", "[!shouldfail]") {
  join_numbers().gives({"float[2] {1, 1000, 3}"});
}

TEST_CASE("a run that succeeds does not fail", "[!shouldfail]") { join_numbers().fails(""); }

TEST_CASE("a run that fails for another cause fails", "[!shouldfail]") {
  join().given({"float[1]", "float[2]"}).fails("division by zero");
}

TEST_CASE("a model that no reference runs fails", "[!shouldfail]") {
  Model(13, "g (int64 a) => (int64[] y) { y = Concat<axis = 3>(a, a) }")
      .given({"int64"})
      .matches_reference();
}

TEST_CASE("a model that converts is not refused", "[!shouldfail]") { join().refused(""); }

TEST_CASE("code that is absent is not emitted", "[!shouldfail]") { join().emits("gather"); }

TEST_CASE("code that is present is not omitted", "[!shouldfail]") { join().omits("concat"); }

TEST_CASE("a refused model omits nothing", "[!shouldfail]") {
  join().with_options({"--dim", "m=2"}).omits("gather");
}

TEST_CASE("a wrong type is not inferred", "[!shouldfail]") { join().infers({"float[?]"}); }
