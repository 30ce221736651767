// The rewrites that shorten chains of reshapes, and what they need to know from the ops.
#pragma once

#include "onnxconv/plugin.hpp"

onnxconv::sdk::Entries reshape_rewrites();

/// Whether the rank is known, and each dim is a number or a formula.
bool all_known(const onnxconv::sdk::MaybeDims& dims);

/// The shape that a node gives its first input's elements, as far as it is known before it runs.
/// Nothing if it does anything else.
onnxconv::sdk::MaybeDims new_shape(onnxconv::sdk::Node node);
