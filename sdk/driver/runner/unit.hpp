// Many models in one translation unit, which costs little more than one of them alone.
#pragma once

#include <span>
#include <string>

#include "sdk/driver/runner/converted.hpp"

namespace onnxconv::driver {

/// The models, each in a namespace of its own, and the glue by which the harness calls them.
std::string write_unit(std::span<const Converted* const> models);

}  // namespace onnxconv::driver
