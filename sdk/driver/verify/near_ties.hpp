// A second reference, for a model in which a last bit can decide which of two scores comes first.
#pragma once

#include <optional>

#include "sdk/driver/trace/trials.hpp"

namespace onnxconv::driver {

struct TiedReference {
  /// Holds every output.
  Values values;
  /// What is left for the outputs, all of which must meet it.
  Tolerance tolerance;
};

/// Runs ONNX Runtime with its near ties broken as our code breaks them. Gives nothing if the model
/// ranks nothing, if no error is allowed, or if our scores are wrong. Throws if a run fails.
std::optional<TiedReference> reference_in_our_order(const Subject& subject,
                                                    const SourceGraph& graph,
                                                    const Converted& model, const Values& inputs,
                                                    const TrialSettings& settings);

}  // namespace onnxconv::driver
