#include <algorithm>
#include <cctype>

#include "predictor.hpp"

namespace predictors {

void Outputs::infer(Inference& node) const {
  const Value x = node.input(0);
  require_rank(x, 1, 2);
  const Dim rows = x.rank() == 1 ? Dim(1) : x.dim(0);
  if (labels) node.set_output(0, labels.element(), Dims{rows});
  node.set_output(labels ? 1 : 0, element, Dims{rows, width});
}

Code Outputs::transform_code() const {
  return transform == "none" ? Code() : Code::raw("PostTransform::" + transform);
}

void Outputs::emit(Emitter& code, const Code& scores, Element raw) const {
  if (labels) {
    code.call_tuple(2, "classify", scores, labels,
                    Options("transform", transform_code())
                        .add("complement", complement ? item(complement) : Code()));
    return;
  }
  Code y = scores;
  if (transform != "none") y = call("post_transform", "ctx", y, transform_code());
  if (raw != element) y = call(templated("convert", element), "ctx", y);
  code.define(code.output(), y);
}

std::string read_name(const Node& node, std::string_view attribute,
                      std::initializer_list<std::string_view> choices) {
  std::string name = node.choice(attribute, choices);
  std::transform(name.begin(), name.end(), name.begin(), [](char c) { return std::tolower(c); });
  return name;
}

Outputs regressor_outputs(const Node& node, int64_t targets) {
  return {.width = targets,
          .transform = read_name(node, "post_transform",
                                 {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"})};
}

Outputs classifier_outputs(const Node& node, std::string_view integer_labels) {
  const Value labels = one_attribute_of(node, {integer_labels, "classlabels_strings"});
  require(static_cast<bool>(labels), "it needs ", integer_labels, " or classlabels_strings");
  Outputs outputs = regressor_outputs(node, length(labels));
  outputs.labels = as_weight("class_labels", labels);
  return outputs;
}

void require_features(const Node& node, int64_t features) {
  unify(node.input(0).dim(-1), features, "the features of a row and of the model");
}

}  // namespace predictors

ONNXCONV_PLUGIN("predictors", predictors::tree_ops(), predictors::linear_ops(),
                predictors::svm_ops());
