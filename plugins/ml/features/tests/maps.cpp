#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("ZipMap labels the scores of each row") {
  Model(21, R"(g (float[n, c] x) => (seq(map(string, float)) y) {
    y = ai.onnx.ml.ZipMap<classlabels_strings = ["b", "a"]>(x)
  })")
      .given({"float[2, 2] {1, 2, 3, 4}"})
      .gives({R"(seq(map(string[2] {"a", "b"}; float[2] {2, 1});
                     map(string[2] {"a", "b"}; float[2] {4, 3})))"})
      .given({"float[1, 3]"})
      .fails("2 labels");
}

TEST_CASE("DictVectorizer and CastMap turn maps into rows") {
  Model(21, R"(g (map(int64, float) m, map(int64, string) t)
      => (float[] words, int64[] dense, float[] sparse) {
    words = ai.onnx.ml.DictVectorizer<int64_vocabulary = [5, 2, 1]>(m)
    dense = ai.onnx.ml.CastMap<cast_to = "TO_INT64">(m)
    sparse = ai.onnx.ml.CastMap<map_form = "SPARSE", max_map = 3>(t)
  })")
      .given({"map(int64[2] {1, 5}; float[2] {-1.5, 7})",
              R"(map(int64[2] {2, 3}; string[2] {"0.25", "9"}))"})
      .gives({"float[1, 3] {7, 0, -1.5}", "int64[1, 2] {-1, 7}", "float[1, 3] {0, 0, 0.25}"})
      .given({"map(int64[1] {1}; float[1] {1})", R"(map(int64[1] {0}; string[1] {"x"}))"})
      .fails("to a number")
      .given({"map(int64[1] {1}; float[1] {1})", R"(map(int64[1] {0}; string[1] {"12abc"}))"})
      .fails("to a number")
      .given({"map(int64[1] {1}; float[1] {1})", R"(map(int64[1] {-1}; string[1] {"1"}))"})
      .fails("negative");
  Model(21, R"(g (map(int64, float) m) => (float[] y) {
    y = ai.onnx.ml.DictVectorizer<string_vocabulary = ["a"]>(m)
  })")
      .refused("whose keys are string");
}
