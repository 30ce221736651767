// What all classifiers and regressors share: rows go in, and scores and labels come out.
#pragma once

#include <string>

#include "onnxconv/plugin.hpp"
#include "onnxconv/sdk/weights.hpp"

namespace predictors {

using namespace onnxconv::sdk;

/// What becomes of a predictor's raw scores.
struct Outputs {
  /// The scores in each row of the result.
  int64_t width = 1;
  /// The name of a PostTransform.
  std::string transform = "none";
  /// Absent for a regressor.
  Value labels = {};
  /// See ClassifyOptions. It is a weight, since it depends on what was learned.
  Value complement = {};
  Element element = Element::float32;

  void infer(Inference& node) const;
  /// Defines the outputs from an expression for the raw scores, whose type is `raw`.
  void emit(Emitter& code, const Code& scores, Element raw = Element::float32) const;
  /// The transform as an option of a kernel, or nothing.
  Code transform_code() const;
};

/// A string attribute in capitals, as a name in small letters. The first choice is the default.
std::string read_name(const Node& node, std::string_view attribute,
                      std::initializer_list<std::string_view> choices);

Outputs regressor_outputs(const Node& node, int64_t targets);
/// `integer_labels` is the attribute that stands beside classlabels_strings.
Outputs classifier_outputs(const Node& node, std::string_view integer_labels);

/// Refuses rows that certainly do not have this many features.
void require_features(const Node& node, int64_t features);

Entries tree_ops();
Entries linear_ops();
Entries svm_ops();

}  // namespace predictors
