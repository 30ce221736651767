// The parts of a rotation that pairs each element with its neighbour.
#pragma once

#include <array>
#include <optional>

#include "onnxconv/plugin.hpp"

/// The value whose even and odd elements these are, in order. Shapes are not looked at.
onnxconv::sdk::Value source_of_pairs(onnxconv::sdk::Value even, onnxconv::sdk::Value odd);

/// The two values, before any reshapes, whose elements alternate in `joined`, of rank 4.
std::optional<std::array<onnxconv::sdk::Value, 2>> alternating_in(onnxconv::sdk::Value joined);
