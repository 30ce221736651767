// Formulas as GLSL, for lowerings to Vulkan. A formula has a translation if each function in it has
// a twin: the kernel header NAME.hpp has its twins in vulkan_NAME.glsl.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "onnxconv/sdk/code.hpp"
#include "onnxconv/sdk/expression.hpp"

namespace onnxconv::sdk {

/// The definition of `float name(float a, float b, ...)` with `arity` parameters, after the includes
/// that it needs, or nothing if the formula has no translation.
std::optional<std::string> glsl_function(const Expression& expression, size_t arity,
                                         std::string_view name);

/// A word for the name of a shader that computes the formula: `gelu`, or `formula`.
std::string formula_word(const Expression& expression);

}  // namespace onnxconv::sdk
