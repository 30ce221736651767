#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Constant takes each form of value, and keeps its type") {
  Model(13, R"(g () => (bool[] a, int32[] b, int64[] c, int64[] d, float[] e, float[] f, string[] g,
                        string[] h) {
                 a = Constant<value = bool[3] {1, 0, 1}>()
                 b = Constant<value = int32[2, 1] {-2147483648, 2147483647}>()
                 c = Constant<value_int = 9007199254740993>()
                 d = Constant<value_ints = [-1, 2]>()
                 e = Constant<value_float = 0.1>()
                 f = Constant<value_floats = [1.5, -2.0]>()
                 g = Constant<value_string = "one">()
                 h = Constant<value_strings = ["a", ""]>()
               })")
      .given({})
      .gives_exactly({"bool[3] {1, 0, 1}", "int32[2, 1] {-2147483648, 2147483647}",
                      "int64 {9007199254740993}", "int64[2] {-1, 2}", "float {0.1}",
                      "float[2] {1.5, -2}", R"(string {"one"})", R"(string[2] {"a", ""})"});
}

TEST_CASE("Constants of integers and bools work as operands") {
  Model(17, R"(g (int32[2] i, int64[2] j, bool[2] p) => (int32[] a, int64[] b, bool[] c) {
                 k = Constant<value = int32[2] {1, -2}>()
                 l = Constant<value = int64 {4294967296}>()
                 q = Constant<value = bool[2] {1, 0}>()
                 a = Add(i, k)
                 b = Add(j, l)
                 c = Xor(p, q)
               })")
      .given({"int32[2] {5, 5}", "int64[2] {1, -1}", "bool[2] {1, 1}"})
      .gives({"int32[2] {6, 3}", "int64[2] {4294967297, 4294967295}", "bool[2] {0, 1}"});
}

// ONNX text fills the typed fields, where narrow types travel as int32 and narrow floats as bits.
TEST_CASE("Initializers of every width keep it") {
  Model(17, R"(g () => (int8[] a, uint8[] b, int16[] c, uint16[] d, uint32[] e, uint64[] f,
                        float16[] g, bfloat16[] h, double[] i)
               <int8[2] a = {-128, 127}, uint8[2] b = {0, 255}, int16[2] c = {-32768, 32767},
                uint16[1] d = {65535}, uint32[1] e = {4294967295},
                uint64[1] f = {18446744073709551615}, float16[2] g = {15360, 49152},
                bfloat16[2] h = {16256, 49152}, double[1] i = {0.1}> {})")
      .given({})
      .gives_exactly({"int8[2] {-128, 127}", "uint8[2] {0, 255}", "int16[2] {-32768, 32767}",
                      "uint16[1] {65535}", "uint32[1] {4294967295}",
                      "uint64[1] {18446744073709551615}", "float16[2] {1, -2}",
                      "bfloat16[2] {1, -2}", "double[1] {0.1}"});
}

TEST_CASE("Large constants of every width go to the weights file") {
  Model(17, R"(g (int8[99] a, uint16[99] b, uint32[99] c, int64[99] d, float16[99] e, bool[99] f)
                 => (int8[99] a, uint16[99] b, uint32[99] c, int64[99] d, float16[99] e, bool[99] f) {})")
      .with_weights({"a = int8[99]", "b = uint16[99]", "c = uint32[99]", "d = int64[99]",
                     "e = float16[99]", "f = bool[99]"})
      .given({})
      .matches_reference();
}

TEST_CASE("Constant needs exactly one value") {
  Model(13, "g () => (float[] y) { y = Constant() }").refused("it has 0 values");
  Model(13, "g () => (float[] y) { y = Constant<value_int = 1, value_float = 1.0>() }")
      .refused("it has 2 values");
}
