// The rewrites of elementwise ops, one file for each stage, and the questions that they share.
#pragma once

#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/scalars.hpp"

namespace fusion {

using namespace onnxconv::sdk;

Entries no_op_rewrites();
Entries activation_rewrites();
Entries layout_rewrites();
Entries chain_entries();
Entries slice_entries();
Entries vulkan_entries();

/// In emit: the Vulkan shader for a formula of `arity` operands.
Code formula_shader(const Expression& formula, size_t arity);

/// The number in a constant that leaves the shape of `other` as it is.
inline std::optional<double> number_within(Value single, Value other) {
  return is_single_within(single, other) ? single.number() : std::nullopt;
}

/// Whether `operand` plainly repeats along some axis of `result`. Both ranks must be known.
inline bool repeats_in(Value operand, Value result) {
  const Dims dims = *operand.shape();
  const Dims wide = *result.shape();
  for (size_t back = 1; back <= wide.size(); ++back) {
    const bool is_one = back > dims.size() || dims[dims.size() - back] == 1;
    if (is_one && wide[wide.size() - back] != 1) return true;
  }
  return false;
}

}  // namespace fusion
