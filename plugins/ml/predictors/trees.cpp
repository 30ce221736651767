// The three ops for ensembles of decision trees.
#include <set>

#include "forest.hpp"

namespace predictors {
namespace {

struct Trees {
  struct Config {
    PackedForest forest;
    Outputs outputs;
  };

  static Config configure(const Node& node, Forest forest, int64_t targets,
                          const Outputs& outputs) {
    require(targets > 0 && targets <= 1 << 24, "there cannot be ", targets, " targets");
    require(forest.base.empty() || std::ssize(forest.base) == targets, "there are ",
            forest.base.size(), " base values for ", targets, " targets");
    forest.base.resize(targets);
    const bool is_double = node.input(0).element() == Element::float64;
    return {{forest, is_double ? Element::float64 : Element::float32}, outputs};
  }

  static void infer_types(const Config& config, Inference& node) {
    config.outputs.infer(node);
    const Dim given = node.input(0).dim(-1);
    require(less(given, config.forest.features) != 1, "a tree tests feature ",
            config.forest.features - 1, ", but a row has ", given);
  }

  static void emit(const Config& config, Emitter& code) {
    config.outputs.emit(code, config.forest.scores(code.input(0)), config.forest.base.element());
  }
};

struct TreeEnsembleRegressor : Trees {
  // To tell which leaf a classifier reaches, skl2onnx makes a regressor of it that lists the leaf's
  // number once for each class.
  static void count_repeated_votes_once(Forest& forest) {
    for (std::vector<Vote>& leaf : forest.leaves) {
      const auto repeats = [&](const Vote& vote) {
        return vote.target == leaf.front().target && vote.weight == leaf.front().weight;
      };
      if (leaf.size() > 1 && std::all_of(leaf.begin(), leaf.end(), repeats)) leaf = {leaf.front()};
    }
  }

  static Config extract_config(const Node& node) {
    Forest forest = read_listed_forest(node, "target");
    forest.aggregate = read_name(node, "aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"});
    const auto targets = node.get<int64_t>("n_targets", 1);
    if (targets == 1) count_repeated_votes_once(forest);
    return configure(node, std::move(forest), targets, regressor_outputs(node, targets));
  }
};

struct TreeEnsembleClassifier : Trees {
  // For two classes, exporters give one score, that of the second, under either class's number.
  // The standard does not say what it is. Weights that are never negative, and that no transform
  // squashes, are taken for a probability, as in ONNX Runtime.
  static bool merge_two_classes(Forest& forest, Outputs& outputs) {
    std::set<int64_t> classes;
    bool any_negative = false;
    for (const std::vector<Vote>& leaf : forest.leaves) {
      for (const Vote& vote : leaf) {
        classes.insert(vote.target);
        any_negative = any_negative || vote.weight < 0;
      }
    }
    if (classes != std::set<int64_t>{0} && classes != std::set<int64_t>{1}) return false;
    for (std::vector<Vote>& leaf : forest.leaves) {
      for (Vote& vote : leaf) {
        vote.target = 0;
      }
    }
    if (forest.base.size() == 2) {
      // Runtimes disagree on whether a second base value counts for a score under the first class.
      require(classes.contains(1) || forest.base[1] == 0 || forest.base[1] == forest.base[0],
              "its leaves give one score for two classes, but base_values gives two: keep one");
      forest.base = {forest.base[*classes.begin()]};
    }
    if (outputs.transform == "none" || outputs.transform == "probit") {
      outputs.complement = new_weight("complement", {}, std::vector{!any_negative});
    }
    return true;
  }

  static Config extract_config(const Node& node) {
    Forest forest = read_listed_forest(node, "class");
    Outputs outputs = classifier_outputs(node, "classlabels_int64s");
    const bool has_one_score = outputs.width == 2 && merge_two_classes(forest, outputs);
    return configure(node, std::move(forest), has_one_score ? 1 : outputs.width, outputs);
  }
};

struct TreeEnsemble : Trees {
  static std::string read_numbered(const Node& node, std::string_view attribute, int64_t fallback,
                                   const std::vector<std::string>& names) {
    const auto number = node.get<int64_t>(attribute, fallback);
    require(number >= 0 && number < std::ssize(names), attribute, " is ", number,
            ", but must be from 0 to ", names.size() - 1);
    return names[number];
  }

  static Config extract_config(const Node& node) {
    Forest forest = read_indexed_forest(node);
    forest.aggregate =
        read_numbered(node, "aggregate_function", 1, {"average", "sum", "min", "max"});
    const Outputs outputs{
        .width = node.get<int64_t>("n_targets", 1),
        .transform = read_numbered(node, "post_transform", 0,
                                   {"none", "softmax", "logistic", "softmax_zero", "probit"}),
        .element = node.input(0).element()};
    return configure(node, std::move(forest), outputs.width, outputs);
  }
};

}  // namespace

Entries tree_ops() {
  return {op<TreeEnsembleRegressor>("ai.onnx.ml::TreeEnsembleRegressor", since(1),
                                    trait::discontinuous),
          op<TreeEnsembleClassifier>("ai.onnx.ml::TreeEnsembleClassifier", since(1),
                                     trait::discontinuous),
          op<TreeEnsemble>("ai.onnx.ml::TreeEnsemble", since(5), trait::discontinuous)};
}

}  // namespace predictors
