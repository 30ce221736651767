// On a device, one wide product fills more of it than three narrow ones, and is one dispatch.
#pragma once

#include "onnxconv/plugin.hpp"

/// Tried on the private op: projects its query, key and value from their common input at once.
void join_projections(onnxconv::sdk::Rewriter& attention);
