// Decides when each node runs.
#pragma once

#include "core/ir/graph.hpp"

namespace onnxconv::core {

/// Puts each node after all that it needs, which rewrites may have upset, and marks those that
/// depend on weights alone to run at load time.
void schedule(Model& model);

}  // namespace onnxconv::core
