#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

const std::string header = R"(<ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 3]>)";
const std::string three_rows = "coefficients = [0.5, -1.0, 0.25, 2.0, -0.75, 0.1], ";
const std::string four_vectors = R"(support_vectors = [0.1, 0.9, -0.7, 0.2, 0.5, -0.6, -0.3, -0.8],
                                    kernel_params = [0.7, 0.3, 3.0], )";

}  // namespace

TEST_CASE("Linear models score rows, and transform the scores") {
  Model(header + R"(g (float[n, f] x) => (float[] y, string[] a, float[] p, int64[] b, float[] q) {
    y = ai.onnx.ml.LinearRegressor<)" +
        three_rows + R"(targets = 3>(x)
    a, p = ai.onnx.ml.LinearClassifier<)" +
        three_rows + R"(intercepts = [0.1, 0.2, 0.3],
        classlabels_strings = ["x", "y", "z"], post_transform = "SOFTMAX">(x)
    b, q = ai.onnx.ml.LinearClassifier<coefficients = [0.1, 0.2, -0.2, 0.1], multi_class = 1,
        intercepts = [0.5, 0.4], classlabels_ints = [7, 3], post_transform = "PROBIT">(x)
  })")
      .given({"float[21, 2]"})
      .matches_reference()
      .given({"float[1, 3]"})
      .fails("has 2 features");
}

TEST_CASE("One linear score stands for two classes, and softmax_zero skips zeros") {
  Model(header + R"(g (int64[2] x) => (int64[] a, float[] p, float[] y) {
    a, p = ai.onnx.ml.LinearClassifier<coefficients = [1.0, 2.0], intercepts = [-1.0],
        classlabels_ints = [7, 3]>(x)
    y = ai.onnx.ml.LinearRegressor<coefficients = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0], targets = 3,
        post_transform = "SOFTMAX_ZERO">(x)
  })")
      .given({"int64[2] {1, 1}"})
      .gives({"int64[1] {3}", "float[1, 2] {-2, 2}", "float[1, 3] {0.5, 0, 0.5}"});
}

TEST_CASE("SVMRegressor has four kernels, a linear form and a one-class form") {
  std::string nodes;
  for (const std::string kernel : {"LINEAR", "POLY", "RBF", "SIGMOID"}) {
    nodes += kernel + " = ai.onnx.ml.SVMRegressor<" + four_vectors + "kernel_type = \"" + kernel +
             "\", n_supports = 4, coefficients = [1.0, -0.5, 0.25, -0.75], rho = [0.1]>(x)\n";
  }
  Model(header + R"(g (float[n, 2] x)
    => (float[] LINEAR, float[] POLY, float[] RBF, float[] SIGMOID, float[] side) {)" +
        nodes + R"(
    side = ai.onnx.ml.SVMRegressor<coefficients = [1.0, -2.0], rho = [0.1], one_class = 1,
        kernel_params = [0.0, 0.0, 0.0]>(x)
  })")
      .given({"float[19, 2]"})
      .matches_reference();
}

TEST_CASE("SVMClassifier votes, with probabilities or without") {
  const std::string head = "ai.onnx.ml.SVMClassifier<" + four_vectors + "kernel_type = \"RBF\", ";
  const std::string three = head + R"(classlabels_ints = [4, 5, 6], vectors_per_class = [1, 2, 1],
      coefficients = [1.0, -0.5, -0.5, -1.0, 1.0, 0.3, 0.7, -1.0], rho = [0.1, -0.1, 0.05])";
  const std::string two = head + R"(classlabels_strings = ["no", "yes"], vectors_per_class = [2, 2],
      coefficients = [1.0, 0.5, -0.5, -1.0], rho = [0.1])";
  Model(header + R"(g (float[n, 2] x) => (int64[] a, float[] p, int64[] b, float[] q,
                                          string[] c, float[] r, string[] d, float[] s) {
    a, p = )" +
        three + ">(x) b, q = " + three +
        ", prob_a = [-2.0, -3.0, -1.5], prob_b = [0.1, 0.0, -0.2]>(x) c, r = " + two +
        ">(x) d, s = " + two + ", prob_a = [-2.0], prob_b = [0.1]>(x) }")
      .given({"float[33, 2]"})
      .matches_reference();
}

TEST_CASE("Predictors whose attributes do not fit each other are refused") {
  const auto model = [](const std::string& node) {
    return Model(header + "g (float[n, 2] x) => (float[] y) { y = ai.onnx.ml." + node + "(x) }");
  };
  model("LinearRegressor<" + three_rows + "targets = 4>").refused("do not make 4 rows");
  model("LinearRegressor<" + three_rows + "targets = 2>").refused("the features of a row");
  model("LinearRegressor<" + three_rows + "targets = 3, intercepts = [1.0]>").refused("intercepts");
  model("SVMRegressor<" + four_vectors + three_rows + "n_supports = 4, rho = [0.0]>")
      .refused("coefficients do not fill");
}
