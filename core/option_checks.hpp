// The options that name what only the loaded plugins can have.
#pragma once

#include "core/host/registry.hpp"
#include "core/options.hpp"

namespace onnxconv::core {

/// Refuses a name that none of the plugins has, and suggests those that are like it.
void check_against_plugins(const Options& options, const Registry& registry);

}  // namespace onnxconv::core
