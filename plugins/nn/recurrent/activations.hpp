// The attributes `activations`, `activation_alpha` and `activation_beta` of a recurrent layer.
#pragma once

#include <string>
#include <vector>

#include "onnxconv/plugin.hpp"

struct GateActivation {
  /// The name of a GateFunction::Kind.
  const char* kind;
  std::vector<float> parameters;
};

using Activations = std::vector<GateActivation>;

/// The functions of all directions, or none if each direction has the `usual` ones.
Activations read_activations(const onnxconv::sdk::Node& node, const std::vector<std::string>& usual,
                             int64_t directions);

/// An initializer for RecurrentOptions::activations. It is empty if there are none.
onnxconv::sdk::Code activations_code(const Activations& activations);
