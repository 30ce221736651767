// Where the right values of a model come from.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "core/error.hpp"
#include "sdk/driver/runner/converted.hpp"
#include "sdk/driver/trace/reference_edits.hpp"
#include "sdk/driver/trace/source_graph.hpp"

namespace onnxconv::driver {

/// Gives those of the named values that it can.
using Reference = std::function<Values(const Names&)>;

/// ONNX Runtime is absent, or cannot load the model, so other inputs would not help.
class NoReference : public core::ModelError {
 public:
  using core::ModelError::ModelError;
};

/// Runs the graph without optimizations, through Python, for at most `seconds` unless that is 0.
Values run_onnxruntime(const SourceGraph& graph, const Converted& model, const Values& inputs,
                       const Names& wanted, int seconds, const TieBreak& ties = {});

/// The values that a folder has as NAME.npy, and outputs as output_K.pb too.
Values read_reference(const std::filesystem::path& folder, const Converted& model,
                      const Names& wanted);

}  // namespace onnxconv::driver
