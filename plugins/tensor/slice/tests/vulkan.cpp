#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Slice cuts on the device wherever its part starts", "[vulkan]") {
  Model model(13, R"(g (float[a, b] f, int8[a, b] c, int64[2] starts, int64[2] ends, int64[2] steps)
                     => (float[] y, int8[] z) {
                       y = Slice(f, starts, ends, "", steps)
                       z = Slice(c, starts, ends, "", steps)
                     })");
  model.with_options({"--device", "vulkan", "--no-fallback"});
  const auto cut = [&](const std::string& starts, const std::string& ends,
                       const std::string& steps) -> Model& {
    return model.given({"float[9, 64]", "int8[9, 64] in [-128, 127]", "int64[2] " + starts,
                        "int64[2] " + ends, "int64[2] " + steps});
  };
  cut("{4, 0}", "{7, 64}", "{1, 1}").matches_reference();
  cut("{1, 3}", "{2, 50}", "{1, 1}").matches_reference();
  cut("{1, 16}", "{8, 48}", "{2, 1}").matches_reference();
  cut("{8, 2}", "{-99, 8}", "{-1, 1}").matches_reference();
  cut("{0, -1}", "{9, 0}", "{1, -3}").matches_reference();
  cut("{5, 0}", "{5, 64}", "{1, 1}").matches_reference();
  cut("{0, 0}", "{1, 1}", "{1, 0}").fails("must not be 0");
}

TEST_CASE("Split cuts on the device", "[vulkan]") {
  Model(13, R"(g (float[a, b] x, int64[2] sizes) => (float[] p, float[] q, float[] r, float[] s) {
                 p, q = Split<axis = -1>(x, sizes)
                 r, s = Split(x)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .given({"float[4, 32]", "int64[2] {5, 27}"})
      .matches_reference()
      .given({"float[2, 3]", "int64[2] {0, 3}"})
      .matches_reference()
      .given({"float[2, 3]", "int64[2] {1, 3}"})
      .fails("cannot split 3 entries");
}

TEST_CASE("A roll and an assignment to a slice run on the device", "[vulkan]") {
  Model(13, R"(g (float[6, n] x, float[2, n] values) => (float[] rolled, float[] patched)
               <int64[1] zero = {0}, int64[1] one = {1}, int64[1] cut = {-2},
                int64[1] end = {9223372036854775807}, int64[2, 1] rows = {1, 4}> {
                 tail = Slice(x, cut, end, one)
                 head = Slice(x, zero, cut, one)
                 rolled = Concat<axis = 1>(tail, head)
                 patched = ScatterND(x, rows, values)
               })")
      .with_options({"--device", "vulkan", "--no-fallback"})
      .emits("roll(")
      .emits("assign_slice(")
      .given({"float[6, 77]", "float[2, 77]"})
      .matches_reference()
      .given({"float[6, 1]", "float[2, 1]"})
      .matches_reference();
}
