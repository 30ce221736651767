#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// One output for each mode, padding and alignment.
std::string all_samplers(const std::string& inputs, std::initializer_list<std::string> modes) {
  std::string outputs;
  std::string nodes;
  for (const std::string& mode : modes) {
    for (const std::string padding : {"zeros", "border", "reflection"}) {
      for (const std::string align : {"0", "1"}) {
        const std::string name = mode + padding + align;
        outputs += (outputs.empty() ? "float[] " : ", float[] ") + name;
        nodes += name + " = GridSample<mode = \"" + mode + "\", padding_mode = \"" + padding +
                 "\", align_corners = " + align + ">(x, grid)\n";
      }
    }
  }
  return "g (" + inputs + ") => (" + outputs + ") {" + nodes + "}";
}

}  // namespace

TEST_CASE("GridSample samples images in every mode, inside and outside") {
  Model(20,
        all_samplers("float[n, c, h, w] x, float[n, a, b, 2] grid", {"linear", "nearest", "cubic"}))
      .given({"float[2, 3, 5, 7]", "float[2, 9, 11, 2]"})
      .matches_reference()
      .given({"float[1, 2, 4, 3]", "float[1, 10, 10, 2] in [-4, 4]"})
      .matches_reference();
}

TEST_CASE("GridSample samples volumes") {
  Model(20,
        all_samplers("float[n, c, d, h, w] x, float[n, a, b, e, 3] grid", {"linear", "nearest"}))
      .given({"float[2, 2, 3, 4, 5]", "float[2, 3, 5, 4, 3] in [-2, 2]"})
      .matches_reference();
}

TEST_CASE("GridSample keeps large integers and strings, and survives wild coordinates") {
  Model(22, R"(g (int64[1, 1, n] x, string[1, 1, 2] s, float[b, m, 1] grid)
                 => (int64[] y, string[] t) {
                 y = GridSample<mode = "nearest">(x, grid)
                 t = GridSample<mode = "nearest", padding_mode = "border">(s, grid)
               })")
      .given({"int64[1, 1, 2] {9223372036854775806, -3}", R"(string[1, 1, 2] {"a", "b"})",
              "float[1, 4, 1] {-0.5, 0.5, inf, nan}"})
      .gives({"int64[1, 1, 4] {9223372036854775806, -3, 0, 0}",
              R"(string[1, 1, 4] {"a", "b", "b", "a"})"})
      .given({"int64[1, 1, 0] {}", R"(string[1, 1, 2] {"a", "b"})", "float[1, 1, 1] {1}"})
      .gives({"int64[1, 1, 1] {0}", R"(string[1, 1, 1] {"b"})"})
      .given({"int64[1, 1, 2]", R"(string[1, 1, 2] {"a", "b"})", "float[2, 1, 1]"})
      .fails("cannot sample");
}

TEST_CASE("GridSample infers its shape, and refuses what it cannot sample") {
  Model(16, R"(g (float[n, 3, h, w] x, float[n, a, 5, 2] grid) => (float[] y) {
                 y = GridSample<mode = "bicubic">(x, grid)
               })")
      .infers({"float[n, 3, a, 5]"});
  Model(20, "g (float[1, 1, 2, 2] x, float[1, 2, 2, 3] p) => (float[] y) { y = GridSample(x, p) }")
      .refused("coordinates");
  Model(20, "g (string[1, 1, 2] x, float[1, 2, 1] p) => (string[] y) { y = GridSample(x, p) }")
      .refused("nearest only");
}

TEST_CASE("AffineGrid makes grids of two and three axes, from a size given at run time") {
  Model(20, R"(g (float[n, r, c] theta, int64[k] size) => (float[] y, float[] z) {
                 y = AffineGrid(theta, size)
                 z = AffineGrid<align_corners = 1>(theta, size)
               })")
      .given({"float[2, 2, 3]", "int64[4] {2, 3, 4, 5}"})
      .matches_reference()
      .given({"float[2, 3, 4]", "int64[5] {2, 1, 3, 2, 4}"})
      .matches_reference()
      .given({"float[1, 2, 3] {1, 0, 0, 0, 1, 0}", "int64[4] {1, 1, 1, 2}"})
      .gives({"float[1, 1, 2, 2] {-0.5, 0, 0.5, 0}", "float[1, 1, 2, 2] {-1, -1, 1, -1}"})
      .given({"float[2, 2, 3]", "int64[5] {2, 1, 3, 2, 4}"})
      .fails("cannot make a grid");
  Model(20, R"(g (float[2, 2, 3] t) => (float[] y) <int64[4] s = {2, 3, 4, 5}> {
                 y = AffineGrid(t, s)
               })")
      .infers({"float[2, 4, 5, 2]"});
}

TEST_CASE("Many channels are sampled side by side") {
  Model(20, R"(g (float[n, c, h, w] x, float[n, p, q, 2] grid) => (float[] y, float[] z) {
                 y = GridSample(x, grid)
                 z = GridSample<mode = "cubic", padding_mode = "reflection">(x, grid)
               })")
      .given({"float[2, 19, 6, 7]", "float[2, 5, 9, 2] in [-1.3, 1.3]"})
      .matches_reference()
      .given({"float[1, 8, 40, 40]", "float[1, 1, 2, 2]"})
      .matches_reference()
      .given({"float[1, 9, 1, 1]", "float[1, 1, 1, 2]"})
      .matches_reference();
}
