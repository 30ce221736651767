#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Pad has four modes, on any axis") {
  Model(
      19,
      R"(g (float[a, b, c] x, int64[6] p, float v) => (float[] k, float[] r, float[] e, float[] w) {
                 k = Pad(x, p, v)
                 r = Pad<mode = "reflect">(x, p)
                 e = Pad<mode = "edge">(x, p)
                 w = Pad<mode = "wrap">(x, p)
               })")
      .given({"float[3, 4, 5]", "int64[6] {1, 2, 3, 2, 0, 1}", "float {7}"})
      .matches_reference()
      .given({"float[3, 4, 5]", "int64[6] {0, 1, 0, 0, 2, 0}", "float {7}"})
      .matches_reference()
      .given({"float[1, 1, 4] {1, 2, 3, 4}", "int64[6] {0, 0, -1, 0, 0, 5}", "float {0}"})
      .gives({"float[1, 1, 8] {2, 3, 4, 0, 0, 0, 0, 0}", "float[1, 1, 8] {2, 3, 4, 3, 2, 3, 4, 3}",
              "float[1, 1, 8] {2, 3, 4, 4, 4, 4, 4, 4}", "float[1, 1, 8] {2, 3, 4, 2, 3, 4, 2, 3}"})
      .given({"float[1, 1, 0] {}", "int64[6] {0, 0, 1, 0, 0, 0}", "float {0}"})
      .fails("no entry left")
      .given({"float[1, 1, 2]", "int64[6] {0, 0, -3, 0, 0, 0}", "float {0}"})
      .fails("cannot pad")
      .given({"float[1, 1, 2]", "int64[6] {0, 0, 9223372036854775807, 0, 0, 0}", "float {0}"})
      .fails("cannot pad");
}

TEST_CASE("Pad takes axes, and may crop all that was there") {
  Model(18, R"(g (int8[a, b] x, int64[2] p, int32[1] axes) => (int8[] y) <int8 v = {9}> {
                 y = Pad(x, p, v, axes)
               })")
      .given({"int8[1, 2] {1, 2}", "int64[2] {1, 0}", "int32[1] {-2}"})
      .gives({"int8[2, 2] {9, 9, 1, 2}"})
      .given({"int8[1, 2] {1, 2}", "int64[2] {-3, 3}", "int32[1] {1}"})
      .gives({"int8[1, 2] {9, 9}"})
      .given({"int8[1, 2] {1, 2}", "int64[2] {4, -5}", "int32[1] {1}"})
      .gives({"int8[1, 1] {9}"})
      .given({"int8[0, 2] {}", "int64[2] {0, 1}", "int32[1] {0}"})
      .gives({"int8[1, 2] {9, 9}"});
}

TEST_CASE("Pad has attributes before opset 11, and exact dims") {
  Model(2, "g (double[n] x) => (double[] y) { y = Pad<pads = [2, -1], value = 1.5>(x) }")
      .infers({"double[n + 1]"})
      .given({"double[2] {3, 4}"})
      .gives({"double[3] {1.5, 1.5, 3}"});
  Model(1, "g (float[n] x) => (float[] y) { y = Pad<paddings = [1, 1]>(x) }")
      .infers({"float[n + 2]"});
}

TEST_CASE("Pad refuses an attribute that its integers cannot hold") {
  const auto with = [](const std::string& type, const std::string& value) {
    return Model(2, "g (" + type + "[1] x) => (" + type +
                        "[] y) { y = Pad<pads = [1, 0], value = " + value + ">(x) }");
  };
  with("int64", "nan").refused("does not fit the type int64");
  with("int64", "9223372036854775808.0").refused("does not fit");
  with("uint8", "-1.0").refused("does not fit");
  with("uint8", "256.0").refused("does not fit");
  with("uint8", "255.0").given({"uint8[1] {1}"}).gives({"uint8[2] {255, 1}"});
}

TEST_CASE("Pad vanishes only if every pad is 0") {
  Model(2, "g (float[n] x) => (float[] y) { y = Pad<pads = [0, 0]>(x) }").omits("pad(");
  Model(2, "g (float[n] x) => (float[] y) { y = Pad<pads = [1, -1]>(x) }").emits("{1, -1}");
}

TEST_CASE("Pad refuses a wrong number of pads, and an unknown mode") {
  Model(2, "g (float[2] x) => (float[] y) { y = Pad<pads = [1]>(x) }").refused("it has 1 pads");
  Model(2, R"(g (float[2] x) => (float[] y) { y = Pad<pads = [1, 1], mode = "x">(x) })")
      .refused("mode");
}

TEST_CASE("CenterCropPad puts an odd entry at the end") {
  Model(18, "g (float[a, b] x, int64[1] s) => (float[] y) { y = CenterCropPad<axes = [-1]>(x, s) }")
      .given({"float[1, 2] {1, 2}", "int64[1] {5}"})
      .gives({"float[1, 5] {0, 1, 2, 0, 0}"})
      .given({"float[1, 5] {1, 2, 3, 4, 5}", "int64[1] {2}"})
      .gives({"float[1, 2] {2, 3}"});
}

TEST_CASE("Pad goes in bands of rows, down narrow borders and along wide ones") {
  Model(19, R"(g (float[a, b, c] x, int64[6] pads) => (float[] k, float[] r, float[] e) {
                 k = Pad(x, pads)
                 r = Pad<mode = "reflect">(x, pads)
                 e = Pad<mode = "edge">(x, pads)
               })")
      .given({"float[3, 40, 9]", "int64[6] {0, 2, 2, 0, 1, 3}"})
      .matches_reference()
      .given({"float[3, 40, 9]", "int64[6] {1, 0, 1, 2, 0, 0}"})
      .matches_reference()
      .given({"float[2, 2, 90]", "int64[6] {0, 0, 70, 0, 0, 80}"})
      .matches_reference()
      .given({"float[40, 30, 3]", "int64[6] {2, 3, 0, 2, 3, 0}"})
      .matches_reference()
      .given({"float[9, 900, 3]", "int64[6] {0, 0, 0, 0, 0, 1}"})
      .matches_reference()
      .given({"float[4, 9, 5]", "int64[6] {1, -2, 1, 0, -1, 1}"})
      .matches_reference();
}
