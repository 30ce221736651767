// The text in which tests write values. See Texts in onnxconv/testing.hpp.
#pragma once

#include <cstdint>
#include <string>

#include "sdk/driver/data/arrays.hpp"

namespace onnxconv::testing {

/// Throws std::runtime_error for text that is no value.
driver::Datum parse_value(const std::string& text, uint64_t seed);

}  // namespace onnxconv::testing
