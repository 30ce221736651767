// A layer keeps the file's weights until stage::pack puts a Pack node before each. Equal nodes then
// merge, and those of constants are folded, so layers that share weights share the packed ones.
#pragma once

#include <optional>
#include <vector>

#include "onnxconv/kernels/packing.hpp"
#include "onnxconv/sdk/code.hpp"
#include "onnxconv/sdk/rewriter.hpp"

namespace onnxconv::sdk {

/// Its inputs are weights of a known shape and optional scales, and its attributes are a Packing.
inline constexpr const char* pack_op = "onnxconv::Pack";
Packing packing_of(const Node& pack);
/// The type of its result.
Element packed_element(Value weights, const Packing& packing);
/// The call that does its work at run time.
Code pack_code(Value weights, Value scales, const Packing& packing);

/// Marks a layer whose weights are packed.
inline constexpr const char* packed_attribute = "onnxconv_packed";
inline bool is_packed(const Node& layer) { return layer.get<bool>(packed_attribute, false); }

/// The inputs of a layer that its kernel reads as one packed tensor.
struct PackedInput {
  Packing packing;
  size_t weights = 1;
  std::optional<size_t> scales = {};

  /// The kernel's operand. It packs in the call if no rewrite has. The weights may be absent.
  Code code(const Node& layer) const;
};

/// Replaces a layer by one on packed weights, with some attributes set, unless it is one.
void pack_inputs(Rewriter& layer, const std::vector<PackedInput>& list, Attributes changes = {});

}  // namespace onnxconv::sdk
