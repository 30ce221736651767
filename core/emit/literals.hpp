// Constants and types as C++ source.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/ir/graph.hpp"

namespace onnxconv::core {

/// Whether a value is written out in the source, and not kept in the weights file.
bool is_literal(const Value& value);
/// The elements of a constant, with commas between.
std::string literal_elements(const Value& value);
/// One element, to the bit. A string is an oc_text.
std::string literal(int32_t element, const void* data);
/// A string literal in ASCII.
std::string string_literal(std::string_view text);

/// `View<float>`, `Sequence<int64_t>` and so on.
std::string spell_type(const Type& type);
/// The same for a constant as it lies in the weights file, where narrow elements share their bytes.
std::string spell_weight_type(const Value& weight);

/// What stands before the names of a device's own types. Nothing for the host.
std::string prefix_for(const std::string& device);

}  // namespace onnxconv::core
