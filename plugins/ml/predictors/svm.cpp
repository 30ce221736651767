// Support vector machines.
#include "linear.hpp"

namespace predictors {
namespace {

// Without support vectors, an SVM is a linear model.
class SupportVectors {
 public:
  SupportVectors(const Node& node, int64_t count, int64_t rows, int64_t pairs)
      : kernel_(read_name(node, "kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"})),
        parameters_(node.get<Floats>("kernel_params", {})) {
    require(parameters_.empty() || parameters_.size() == 3,
            "kernel_params must hold gamma, coef0 and the degree");
    parameters_.resize(3);
    const auto numbers = node.get<Floats>("support_vectors", {});
    if (count == 0) return;
    features_ = row_length(numbers, count, "support_vectors");
    Floats transposed(numbers.size());
    for (int64_t i = 0; i < std::ssize(numbers); ++i) {
      transposed[i % features_ * count + i / features_] = numbers[i];
    }
    vectors_ = as_table(new_weight("support_vectors", {features_, count}, transposed));
    coefficients_ =
        as_table(new_weight("coefficients", {rows, count}, node.get<Floats>("coefficients")));
    rho_ = new_weight("rho", {pairs}, node.get<Floats>("rho"));
    // By default, scikit-learn works it out from the training data.
    if (kernel_ != "linear") gamma_ = new_weight("gamma", {}, Floats{parameters_[0]});
  }

  explicit operator bool() const { return features_ > 0; }
  int64_t features() const { return features_; }

  Code code() const {
    include_kernel("svm.hpp");
    return Options("vectors", vectors_)
        .add("coefficients", coefficients_)
        .add("rho", rho_)
        .add("kernel", Code::raw("SvmKernel::" + kernel_), "SvmKernel::linear")
        .add("gamma", gamma_ ? item(gamma_) : Code())
        .add("coef0", parameters_[1], 0.0F)
        .add("degree", kernel_ == "poly" ? Code(parameters_[2]) : Code());
  }

 private:
  std::string kernel_;
  Floats parameters_;
  Value gamma_;
  int64_t features_ = 0;
  Value vectors_;
  Value coefficients_;
  Value rho_;
};

struct SvmRegressor {
  struct Config {
    SupportVectors svm;
    LinearModel linear;
    bool one_class;
    Outputs outputs;
  };

  static Config extract_config(const Node& node) {
    const SupportVectors svm(node, node.get<int64_t>("n_supports", 0), 1, 1);
    return {svm, svm ? LinearModel() : LinearModel(node, 1, read_vector(node, "rho", 1)),
            node.get<bool>("one_class", false), regressor_outputs(node, 1)};
  }

  static void infer_types(const Config& config, Inference& node) {
    config.outputs.infer(node);
    require_features(node, config.svm ? config.svm.features() : config.linear.features());
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("svm.hpp");
    const Code values = config.svm ? call("svm_regress", "ctx", code.input(0), config.svm.code())
                                   : config.linear.scores(code.input(0));
    config.outputs.emit(code, config.one_class ? call("inliers", values) : values);
  }
};

struct SvmClassifier {
  struct Config {
    SupportVectors svm;
    LinearModel linear;
    Outputs outputs;
    Value starts = {};
    Value prob_a = {};
    Value prob_b = {};
  };

  static Int64s read_starts(const Node& node) {
    Int64s starts{0};
    for (const int64_t count : node.get<Int64s>("vectors_per_class", {})) {
      require(count >= 0 && count <= INT32_MAX, "a class cannot have ", count, " vectors");
      starts.push_back(starts.back() + count);
    }
    return starts;
  }

  static Config extract_config(const Node& node) {
    const Outputs outputs = classifier_outputs(node, "classlabels_ints");
    const int64_t classes = outputs.width;
    const int64_t pairs = classes * (classes - 1) / 2;
    const Int64s starts = read_starts(node);
    Config config{{node, starts.back(), classes - 1, pairs}, {}, outputs};
    config.prob_a = read_vector(node, "prob_a", pairs);
    config.prob_b = read_vector(node, "prob_b", pairs);
    require(!config.prob_a == !config.prob_b, "it needs both prob_a and prob_b, or neither");
    if (!config.svm) {
      config.linear = {node, classes, read_vector(node, "rho", 1)};
      return config;
    }
    require(classes > 1 && std::ssize(starts) == classes + 1, "there are ", classes,
            " labels, but vectors_per_class has ", starts.size() - 1, " entries");
    config.starts = new_weight("class_starts", {classes + 1}, starts);
    if (!config.prob_a && classes > 2) config.outputs.width = pairs;
    return config;
  }

  static void infer_types(const Config& config, Inference& node) {
    config.outputs.infer(node);
    require_features(node, config.svm ? config.svm.features() : config.linear.features());
  }

  static void emit(const Config& config, Emitter& code) {
    if (!config.svm) return config.outputs.emit(code, config.linear.scores(code.input(0)));
    code.call_tuple(2, "svm_classify", code.input(0), config.svm.code(), config.outputs.labels,
                    Options("starts", config.starts)
                        .add("prob_a", config.prob_a)
                        .add("prob_b", config.prob_b)
                        .add("transform", config.outputs.transform_code()));
  }
};

}  // namespace

Entries svm_ops() {
  return {op<SvmRegressor>("ai.onnx.ml::SVMRegressor", since(1)),
          op<SvmClassifier>("ai.onnx.ml::SVMClassifier", since(1))};
}

}  // namespace predictors
