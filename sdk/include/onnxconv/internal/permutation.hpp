// Orders of axes, for rewrites that look through a Transpose.
#pragma once

#include "onnxconv/sdk/layout.hpp"

namespace onnxconv::sdk {

/// Whether a node has trait::any_layout, or an expression, which says as much.
bool takes_any_layout(Node node);

/// The operand of a Transpose that makes `value` by swapping the last two axes. Absent otherwise.
Value before_swap(Value value);

/// For the messages of errors: a step that this rewrite has added, and that gives `value`, has the
/// model's axis i at `permutation[i]`. Adding a Transpose after it says so already.
void note_layout(Value value, const Int64s& permutation);

}  // namespace onnxconv::sdk
