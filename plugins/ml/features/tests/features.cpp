#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

TEST_CASE("Features are scaled, imputed, binarized and normalized") {
  Model(21, R"(g (float[n, f] x) => (float[] s, float[] b, float[] m, float[] l1, float[] l2) {
    full = ai.onnx.ml.Imputer<imputed_value_floats = [1.0, 2.0, 3.0], replaced_value_float = nan>(x)
    s = ai.onnx.ml.Scaler<offset = [0.5, 1.0, -2.0], scale = [2.0, 3.0, 0.25]>(full)
    b = ai.onnx.ml.Binarizer<threshold = 0.5>(full)
    m = ai.onnx.ml.Normalizer(full)
    l1 = ai.onnx.ml.Normalizer<norm = "L1">(full)
    l2 = ai.onnx.ml.Normalizer<norm = "L2">(full)
  })")
      .given({"float[3, 3] {0.5, nan, -7,  0, 0, 0,  nan, 4, nan}"})
      .matches_reference()
      .given({"float[0, 3] {}"})
      .gives({"float[0, 3] {}", "float[0, 3] {}", "float[0, 3] {}", "float[0, 3] {}",
              "float[0, 3] {}"})
      .given({"float[1, 2]"})
      .fails("has 3 features");
  Model(21, "g (float[n, 3] x) => (float[] y) { y = ai.onnx.ml.Scaler<scale = [1.0, 2.0]>(x) }")
      .refused("the features of a row");
}

TEST_CASE("Features are picked and joined") {
  Model(21, R"(g (int64[n, 3] x, int64[k] chosen) => (int64[] y, int64[] z, float[] j) {
    full = ai.onnx.ml.Imputer<imputed_value_int64s = [9223372036854775807],
                              replaced_value_int64 = -1>(x)
    y = ai.onnx.ml.ArrayFeatureExtractor(full, chosen)
    z = ai.onnx.ml.ArrayFeatureExtractor(chosen, chosen)
    j = ai.onnx.ml.FeatureVectorizer<inputdimensions = [2, 4]>(x, x)
  })")
      .infers({"int64[n, k]", "int64[1, k]", "float[n, 6]"})
      .given({"int64[2, 3] {1, -1, 3, 4, 5, 6}", "int64[2] {1, 0}"})
      .gives({"int64[2, 2] {9223372036854775807, 1, 5, 4}", "int64[1, 2] {0, 1}",
              "float[2, 6] {1, -1, 1, -1, 3, 0, 4, 5, 4, 5, 6, 0}"})
      .given({"int64[1, 3]", "int64[1] {3}"})
      .fails("no feature 3");
}

TEST_CASE("Labels are looked up, with a default, and NaN is a key like any other") {
  Model(21, R"(g (string[n] s, float[m] f) => (int64[] a, string[] b, string[] c, int16[] d) {
    a = ai.onnx.ml.CategoryMapper<cats_strings = ["z", "a"], cats_int64s = [9007199254740993, 2],
                                  default_int64 = -5>(s)
    b = ai.onnx.ml.CategoryMapper<cats_strings = ["big", "two"],
                                  cats_int64s = [9007199254740993, 2]>(a)
    c = ai.onnx.ml.LabelEncoder<keys_floats = [2.0, nan, 1.0, 2.0], default_string = "?",
                                values_strings = ["old", "missing", "one", "new"]>(f)
    d = ai.onnx.ml.LabelEncoder<keys_strings = ["a"], values_tensor = int16[1] {-32768},
                                default_tensor = int16[1] {7}>(s)
  })")
      .given({R"(string[3] {"a", "", "z"})", "float[4] {1, 2, nan, inf}"})
      .gives({"int64[3] {2, -5, 9007199254740993}", R"(string[3] {"two", "_Unused", "big"})",
              R"(string[4] {"one", "new", "missing", "?"})", "int16[3] {-32768, 7, 7}"});
  Model(21, R"(g (string[n] s) => (int64[] y) {
    y = ai.onnx.ml.LabelEncoder<keys_strings = ["a"], values_int64s = [1, 2]>(s)
  })")
      .refused("1 keys, but 2 values");
}

TEST_CASE("The first LabelEncoder numbers its classes") {
  Model(R"(<ir_version: 7, opset_import: ["" : 13, "ai.onnx.ml" : 1]>
    g (string[n] s) => (int64[] y, string[] z) {
      y = ai.onnx.ml.LabelEncoder<classes_strings = ["b", "a"]>(s)
      z = ai.onnx.ml.LabelEncoder<classes_strings = ["x", "y"], default_string = "none">(y)
    })")
      .given({R"(string[3] {"a", "b", "c"})"})
      .gives({"int64[3] {1, 0, -1}", R"(string[3] {"y", "x", "none"})"});
}

TEST_CASE("OneHotEncoder gives zeros for an unknown category, or fails") {
  Model(21, R"(g (float[n] x, string[n] s) => (float[] y, float[] z) {
    y = ai.onnx.ml.OneHotEncoder<cats_int64s = [4, -1]>(x)
    z = ai.onnx.ml.OneHotEncoder<cats_strings = ["b", "a"], zeros = 0>(s)
  })")
      .infers({"float[n, 2]", "float[n, 2]"})
      .given({"float[3] {-1.5, nan, 4}", R"(string[3] {"a", "b", "a"})"})
      .gives({"float[3, 2] {0, 1, 0, 0, 1, 0}", "float[3, 2] {0, 1, 1, 0, 0, 1}"})
      .given({"float[1] {4}", R"(string[1] {"c"})"})
      .fails("none of the encoder's categories");
}

TEST_CASE("Keys that count up are found without a search") {
  Model(18, R"(g (int64[n] x) => (int64[] y, float[] z) {
                 y = ai.onnx.ml.LabelEncoder<keys_int64s = [-1, 0, 1], values_int64s = [7, 8, 9]>(x)
                 z = ai.onnx.ml.OneHotEncoder<cats_int64s = [1, 2]>(x)
               })")
      .given({"int64[4] {-2, -1, 1, 2}"})
      .gives({"int64[4] {-1, 7, 9, -1}", "float[4, 2] {0, 0, 0, 0, 1, 0, 0, 1}"});
}
