#include "linear.hpp"

namespace predictors {
namespace {

struct LinearPredictor {
  struct Config {
    LinearModel model;
    Outputs outputs;
  };

  static void infer_types(const Config& config, Inference& node) {
    config.outputs.infer(node);
    require_features(node, config.model.features());
  }

  static void emit(const Config& config, Emitter& code) {
    config.outputs.emit(code, config.model.scores(code.input(0)));
  }
};

struct LinearRegressor : LinearPredictor {
  static Config extract_config(const Node& node) {
    const auto targets = node.get<int64_t>("targets", 1);
    require(targets > 0, "there are ", targets, " targets, but there must be some");
    return {{node, targets, read_vector(node, "intercepts", targets)},
            regressor_outputs(node, targets)};
  }
};

struct LinearClassifier : LinearPredictor {
  static Config extract_config(const Node& node) {
    node.ignore("multi_class");
    const Outputs outputs = classifier_outputs(node, "classlabels_ints");
    const bool has_one_score =
        outputs.width == 2 &&
        (node.get<Floats>("intercepts", {}).size() == 1 ||
         node.input(0).dim(-1) == std::ssize(node.get<Floats>("coefficients")));
    const int64_t scores = has_one_score ? 1 : outputs.width;
    return {{node, scores, read_vector(node, "intercepts", scores)}, outputs};
  }
};

}  // namespace

Entries linear_ops() {
  return {op<LinearRegressor>("ai.onnx.ml::LinearRegressor", since(1)),
          op<LinearClassifier>("ai.onnx.ml::LinearClassifier", since(1))};
}

}  // namespace predictors
