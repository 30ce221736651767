#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Conv takes weights of any rank at run time") {
  Model(22, "g (float[] x, float[] w, float[] b) => (float[] y) { y = Conv<group = 2>(x, w, b) }")
      .given(
          {"float[1, 2, 3] {1, 2, 3, 4, 5, 6}", "float[2, 1, 2] {1, 1, 1, -1}", "float[2] {0, 9}"})
      .gives({"float[1, 2, 2] {3, 5, 8, 8}"})
      .given({"float[2, 6, 11, 23]", "float[10, 3, 2, 3]", "float[10]"})
      .matches_reference()
      .given({"float[1, 2, 5, 4, 6]", "float[4, 1, 3, 2, 3]", "float[4]"})
      .matches_reference()
      .given({"float[0, 2, 3] {}", "float[2, 1, 2]", "float[2]"})
      .gives({"float[0, 2, 2] {}"})
      .given({"float[1, 3, 3]", "float[2, 1, 2]", "float[2]"})
      .fails("cannot convolve")
      .given({"float[1, 2, 3]", "float[2, 1, 2]", "float[3]"})
      .fails("a bias of shape")
      .given({"float[1, 2, 1]", "float[2, 1, 2]", "float[2]"})
      .fails("exceeds its padded input");
}

TEST_CASE("Conv pads automatically, in every float type") {
  Model(11, R"(g (double[1, 1, n] d, double[1, 1, 2] v, float16[1, 1, n] h, float16[1, 1, 2] w)
               => (double[] upper, double[] valid, float16[] lower) {
                 upper = Conv<auto_pad = "SAME_UPPER", strides = [2]>(d, v)
                 valid = Conv<auto_pad = "VALID", dilations = [2]>(d, v)
                 lower = Conv<auto_pad = "SAME_LOWER">(h, w)
               })")
      .given({"double[1, 1, 3] {1, 2, 3}", "double[1, 1, 2] {1, 10}", "float16[1, 1, 3] {1, 2, 3}",
              "float16[1, 1, 2] {1, 10}"})
      .gives_exactly(
          {"double[1, 1, 2] {21, 3}", "double[1, 1, 1] {31}", "float16[1, 1, 3] {10, 21, 32}"});
}

TEST_CASE("Conv infers its shape, and refuses what does not fit") {
  const auto model = [](const std::string& attributes) {
    return Model(11, "g (float[b, 4, h, 8] x, float[6, 4, 3, 3] w) => (float[] y) { y = Conv<" +
                         attributes + ">(x, w) }");
  };
  model("pads = [1, 0, 1, 1], strides = [1, 2]").infers({"float[b, 6, h, 4]"});
  model("group = 2").refused("the channels");
  model("group = 0").refused("must be positive");
  model("strides = [1]").refused("spatial axes");
  model("strides = [0, 1]").refused("strides");
  model("kernel_shape = [3, 2]").refused("kernel_shape");
  model("dilations = [1, 4]").refused("exceeds the padded input");
  model(R"(auto_pad = "VALID", pads = [1, 1, 1, 1])").refused("contradict");
}

TEST_CASE("Conv takes over a Pad that adds zeros to spatial axes, and no other") {
  const auto model = [](const std::string& pad) {
    return Model(18, R"(g (float[1, 2, n] x, float[3, 2, 2] w) => (float[] y)
                        <int64[6] wider = {0, 0, 2, 0, 0, 1}, int64[6] more = {1, 0, 0, 0, 0, 0},
                         int64[6] cut = {0, 0, -1, 0, 0, 0}, int64[2] ends = {2, 1},
                         int64[1] last = {-1}, float one = {1}> {
                          padded = )" +
                         pad + " y = Conv<pads = [1, 0]>(padded, w) }")
        .with_weights({"w = float[3, 2, 2]"});
  };
  model("Pad(x, wider)")
      .also_without_rewrites()
      .emits(".pads = {3, 1}")
      .given({"float[1, 2, 5]"})
      .matches_reference();
  model("Pad(x, ends, , last)").emits(".pads = {3, 1}");
  for (const char* pad :
       {"Pad(x, wider, one)", "Pad(x, more)", "Pad(x, cut)", R"(Pad<mode = "edge">(x, wider))"}) {
    model(pad).emits(".pads = {1, 0}");
  }
}

TEST_CASE("Conv takes over a Pad whose list of axes is empty") {
  Model(18, R"(g (float[1, 1, 2] x) => (float[] y)
               <int64[0] none = {}, int64[6] pads = {0, 0, 1, 0, 0, 0}, float[1, 1, 2] w = {10, 1}> {
                 padded = Pad(x, pads, "", none)
                 y = Conv(padded, w)
               })")
      .also_without_rewrites()
      .omits("pad(")
      .given({"float[1, 1, 2] {2, 3}"})
      .gives({"float[1, 1, 2] {2, 23}"});
}
