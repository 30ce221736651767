#include <string>

#include "onnxconv/testing.hpp"

using onnxconv::testing::Model;

namespace {

// Two trees, with a split in the first one's true branch.
const std::string two_trees = R"(
  nodes_treeids = [0, 0, 0, 0, 0, 1, 1, 1], nodes_nodeids = [0, 1, 2, 3, 4, 0, 1, 2],
  nodes_modes = ["BRANCH_LEQ", "BRANCH_GT", "LEAF", "LEAF", "LEAF", "BRANCH_LT", "LEAF", "LEAF"],
  nodes_featureids = [0, 2, 0, 0, 0, 1, 0, 0],
  nodes_values = [0.2, -0.3, 0.0, 0.0, 0.0, 0.1, 0.0, 0.0],
  nodes_truenodeids = [1, 3, 0, 0, 0, 1, 0, 0], nodes_falsenodeids = [2, 4, 0, 0, 0, 2, 0, 0],
  nodes_missing_value_tracks_true = [1, 0, 0, 0, 0, 0, 0, 0], )";

std::string votes(const std::string& prefix, const std::string& ids, const std::string& weights) {
  return two_trees + prefix + "_treeids = [0, 0, 0, 0, 1, 1], " + prefix +
         "_nodeids = [2, 2, 3, 4, 1, 2], " + prefix + "_ids = " + ids + ", " + prefix +
         "_weights = " + weights;
}

std::string classifier(const std::string& options, const std::string& ids,
                       const std::string& weights) {
  return "ai.onnx.ml.TreeEnsembleClassifier<" + options + ", " + votes("class", ids, weights) +
         ">(x)\n";
}

const std::string first_class = "[0, 0, 0, 0, 0, 0]";
const std::string mixed = "[0.5, -1.5, 2.0, -0.25, 0.75, -0.125]";
const std::string header = R"(<ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 3]>)";

// For each comparison, a tree that votes 1 for a target of its own if x[0] compares true with 1.
std::string comparisons(const std::string& type, const std::string& missing) {
  return "ai.onnx.ml.TreeEnsemble<nodes_missing_value_tracks_true = " + missing +
         ", nodes_splits = " + type + "[7] {1, 1, 1, 1, 1, 1, 0}, membership_values = " + type +
         "[4] {2, 0, -3, nan}, leaf_weights = " + type + R"([8] {1, 1, 1, 1, 1, 1, 1, 0},
         n_targets = 7, tree_roots = [0, 1, 2, 3, 4, 5, 6],
         nodes_modes = uint8[7] {0, 1, 2, 3, 4, 5, 6}, nodes_featureids = [0, 0, 0, 0, 0, 0, 0],
         nodes_truenodeids = [0, 1, 2, 3, 4, 5, 6], nodes_trueleafs = [1, 1, 1, 1, 1, 1, 1],
         nodes_falsenodeids = [7, 7, 7, 7, 7, 7, 7], nodes_falseleafs = [1, 1, 1, 1, 1, 1, 1],
         leaf_targetids = [0, 1, 2, 3, 4, 5, 6, 0]>)";
}

Model stump(const std::string& links) {
  return {21, R"(g (float[n, 1] x) => (float[] y) {
    y = ai.onnx.ml.TreeEnsemble<n_targets = 1, tree_roots = [0], nodes_modes = uint8[1] {0},
        nodes_splits = float[1] {0}, nodes_falsenodeids = [0], nodes_falseleafs = [1],
        leaf_weights = float[1] {1}, )" +
                  links + ">(x) }"};
}

}  // namespace

TEST_CASE("TreeEnsemble has every comparison, at the threshold and for missing values") {
  const auto rows = [](const std::string& type, const std::string& for_nan) {
    return type + R"([7, 7] {1, 0, 1, 0, 1, 0, 0,  1, 1, 0, 0, 0, 1, 0,  0, 0, 1, 1, 0, 1, 0,
      1, 1, 0, 0, 0, 1, 1,  0, 0, 1, 1, 0, 1, 0,  1, 1, 0, 0, 0, 1, 0, )" +
           for_nan + "}";
  };
  Model(21, "g (float[n, 1] x, double[n, 1] d) => (float[] y, float[] z, double[] w) { y = " +
                comparisons("float", "[0, 0, 0, 0, 0, 0, 0]") +
                "(x) z = " + comparisons("float", "[1, 1, 1, 1, 1, 1, 1]") +
                "(x) w = " + comparisons("double", "[1, 0, 0, 1, 1, 0, 0]") + "(d) }")
      .given({"float[7, 1] {1, 0.99999994, 1.0000001, -0.0, inf, -inf, nan}",
              "double[7, 1] {1, 0.999999999999, 1.000000000001, -3, inf, -inf, nan}"})
      .gives_exactly({rows("float", "0, 0, 0, 0, 0, 1, 0"), rows("float", "1, 1, 1, 1, 1, 1, 1"),
                      rows("double", "1, 0, 0, 1, 1, 1, 0")});
}

TEST_CASE("TreeEnsembleRegressor aggregates in every way, for one row and for many") {
  std::string nodes;
  for (const std::string aggregate : {"SUM", "AVERAGE", "MIN", "MAX"}) {
    nodes += aggregate + " = ai.onnx.ml.TreeEnsembleRegressor<n_targets = 2, " +
             "aggregate_function = \"" + aggregate + "\", " +
             votes("target", "[0, 1, 1, 0, 0, 1]", mixed) + ">(x)\n";
  }
  Model(header + "g (float[n, f] x) => (float[] SUM, float[] AVERAGE, float[] MIN, float[] MAX) {" +
        nodes + "}")
      .omits("0.75")
      .given({"float[1, 3] {nan, nan, nan}"})
      .matches_reference()
      .given({"float[2075, 4]"})
      .matches_reference()
      .given({"float[0, 3] {}"})
      .gives({"float[0, 2] {}", "float[0, 2] {}", "float[0, 2] {}", "float[0, 2] {}"})
      .given({"float[1, 2]"})
      .fails("tests feature 2");
}

TEST_CASE("TreeEnsembleClassifier gives labels and scores for two classes and for more") {
  const std::string three = R"(classlabels_strings = ["x", "y", "z"], post_transform = "SOFTMAX",
                               base_values = [0.1, 0.2, 0.4])";
  const std::string logistic =
      R"(classlabels_int64s = [5, 9], post_transform = "LOGISTIC", base_values = [0.2])";
  Model(header + "g (float[n, 3] x) => (string[] a, float[] p, int64[] b, float[] q, int64[] c, " +
        "float[] r) { a, p = " + classifier(three, "[0, 1, 2, 1, 0, 2]", mixed) +
        "b, q = " + classifier(logistic, first_class, mixed) +
        "c, r = " + classifier("classlabels_int64s = [5, 9]", first_class, mixed) + "}")
      .given({"float[43, 3]"})
      .matches_reference();
}

// ONNX Runtime 1.26 gives negative probabilities here, and drops the base of a target without
// votes.
TEST_CASE("Positive weights for one class are a probability, and a base needs no votes") {
  Model(header + "g (float[n, 3] x) => (int64[] a, float[] p, float[] y) { a, p = " +
        classifier("classlabels_int64s = [5, 9]", first_class, "[0.1, 0.2, 0.5, 0.0, 0.4, 0.1]") +
        "y = ai.onnx.ml.TreeEnsembleRegressor<n_targets = 2, base_values = [1.0, 2.0], " +
        votes("target", first_class, mixed) + ">(x) }")
      .given({"float[2, 3] {1, 1, 0,  0, 0, 0}"})
      .gives({"int64[2] {5, 9}", "float[2, 2] {0.6, 0.4, 0.1, 0.9}",
              "float[2, 2] {-0.125, 2, 3.75, 2}"});
}

TEST_CASE("Trees that lead nowhere are refused") {
  const auto links = [](int feature, int child, int is_leaf, int target) {
    return "nodes_featureids = [" + std::to_string(feature) + "], nodes_truenodeids = [" +
           std::to_string(child) + "], nodes_trueleafs = [" + std::to_string(is_leaf) +
           "], leaf_targetids = [" + std::to_string(target) + "]";
  };
  stump(links(0, 0, 1, 0)).infers({"float[n, 1]"});
  stump(links(0, 0, 0, 0)).refused("cycle");
  stump(links(0, 1, 0, 0)).refused("no node 1");
  stump(links(0, 1, 1, 0)).refused("no leaf 1");
  stump(links(1, 0, 1, 0)).refused("tests feature 1");
  stump(links(0, 0, 1, 1)).refused("votes for target 1");
}

TEST_CASE("A forest that runtimes would read in different ways is refused") {
  Model(header + R"(g (float[1, 1] x) => (float[] y) {
          y = ai.onnx.ml.TreeEnsembleRegressor<nodes_treeids = [0, 0, 0], nodes_nodeids = [1, 2, 0],
            nodes_featureids = [0, 0, 0], nodes_modes = ["LEAF", "LEAF", "BRANCH_LEQ"],
            nodes_values = [0.0, 0.0, 0.5], nodes_truenodeids = [0, 0, 1],
            nodes_falsenodeids = [0, 0, 2], target_treeids = [0, 0], target_nodeids = [1, 2],
            target_ids = [0, 0], target_weights = [10.0, 20.0]>(x) })")
      .refused("first node has a parent");
  Model(header + "g (float[n, 3] x) => (int64[] label, float[] scores) { label, scores = " +
        classifier("classlabels_int64s = [0, 1], base_values = [0.0, 0.7]", first_class, mixed) +
        "}")
      .refused("base_values gives two");
}

TEST_CASE("A forest in doubles picks its label before the scores become floats") {
  Model(header + R"(g (double[1, 1] x) => (int64[] label) {
          label, scores = ai.onnx.ml.TreeEnsembleClassifier<classlabels_int64s = [7, 8, 9],
            nodes_treeids = [0], nodes_nodeids = [0], nodes_featureids = [0], nodes_modes = ["LEAF"],
            nodes_values = [0.0], nodes_truenodeids = [0], nodes_falsenodeids = [0],
            class_treeids = [0, 0], class_nodeids = [0, 0], class_ids = [0, 1],
            class_weights_as_tensor = double[2] {1, 1.000000000001}>(x) })")
      .given({"double[1, 1] {0}"})
      .gives({"int64[1] {8}"});
}
