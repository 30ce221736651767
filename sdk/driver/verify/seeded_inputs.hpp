// Inputs for a model that comes with none, guessed from their names, types and uses.
#pragma once

#include <cstdint>

#include "sdk/driver/data/value_files.hpp"
#include "sdk/driver/runner/converted.hpp"

namespace onnxconv::driver {

/// A model does not declare all that it demands, so there are several guesses to try in turn.
inline constexpr size_t guess_count = 7;
/// In this one every size is 1, which some models accept although it makes no sense to them.
inline constexpr size_t last_resort = guess_count - 1;

/// `given`, and seeded values for the other inputs, with dims that agree with it.
Values seeded_inputs(const Converted& model, Values given, uint64_t seed, size_t guess);

}  // namespace onnxconv::driver
