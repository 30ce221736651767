// Which outputs feed which inputs in the next call.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/import/dropped_input.hpp"
#include "core/ir/graph.hpp"

namespace onnxconv::core {

/// The names of an input and an output, in which each `*` stands for the same text on both sides.
using StatePattern = std::pair<std::string, std::string>;

/// Sets `state_outputs`. Refuses a pattern that matches no input, or names an output that is
/// missing.
void pair_state(Model& model, const std::vector<StatePattern>& patterns,
                const std::vector<DroppedInput>& dropped);

/// Patterns for the inputs and outputs whose names and types suggest that they are pairs.
std::vector<StatePattern> suggest_state(const Model& model);

}  // namespace onnxconv::core
