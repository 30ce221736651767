// Attention for many queries of type float, a block of scores at a time.
#pragma once

#include "onnxconv/kernels/attention_problem.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv::detail {

/// Whether there are queries enough for this to beat going row by row.
bool suits_tiles(const AttentionProblem<float>& problem);

/// Writes the result of attention.
void attend_by_tiles(Context& ctx, const AttentionProblem<float>& problem);

}  // namespace onnxconv::detail
