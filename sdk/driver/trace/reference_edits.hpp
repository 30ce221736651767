// What is changed in a model before ONNX Runtime runs it as the reference.
#pragma once

#include "sdk/driver/trace/source_graph.hpp"

namespace onnxconv::driver {

/// ONNX Runtime computes some activations as a difference from 1, which leaves nothing of a result
/// near zero: its Sigmoid of -20 is 0. This spells them out in formulas that keep their precision
/// there, whatever a node's type.
void spell_out_activations(onnx::ModelProto& model);

/// The values by whose order the part's nodes choose, as TopK does.
Names ranked_values(const Part& part);

/// Scores of ours, which decide where the reference's own are nearly equal.
struct TieBreak {
  Values scores{};
  /// How far a score of the reference may move towards ours, as a share of itself.
  double reach = 0;
};

/// The scores that have moved decide which elements are chosen, and no value comes from them.
void break_ties(onnx::ModelProto& model, const TieBreak& ties);

}  // namespace onnxconv::driver
