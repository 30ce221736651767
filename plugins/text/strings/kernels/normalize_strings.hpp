// Removes stop words from a list of UTF-8 strings, and changes the case of the rest.
#pragma once

#include <cstdint>
#include <string>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

enum class LetterCase : uint8_t { unchanged, lower, upper };

struct NormalizeStringsOptions {
  LetterCase change_to = LetterCase::unchanged;
  /// Whether a string must match a stop word in its case too.
  bool case_sensitive = false;
  View<std::string> stop_words = {};
};

/// `x` has the shape [n] or [1, n]. If nothing is left, the result holds one empty string.
/// Letters beyond ASCII take their case from the system's locale C.UTF-8.
Tensor<std::string> normalize_strings(Context& ctx, View<std::string> x,
                                      const NormalizeStringsOptions& options = {});

}  // namespace onnxconv
