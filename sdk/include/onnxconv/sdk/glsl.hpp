// Formulas as GLSL, for lowerings to Vulkan. A formula has a translation if each function in it has
// a twin: the kernel header NAME.hpp has its twins in vulkan_NAME.glsl.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxconv/sdk/code.hpp"
#include "onnxconv/sdk/expression.hpp"

namespace onnxconv::sdk {

/// The definition of `float name(float x0, float x1, ...)` with `arity` parameters, after the
/// includes that it needs, or nothing if the formula has no translation.
std::optional<std::string> glsl_function(const Expression& expression, size_t arity,
                                         std::string_view name);

/// A word for the name of a shader that computes the formula: `gelu`, or `formula`.
std::string formula_word(const Expression& expression);

/// The file in which the twins of a kernel header lie, if it has any.
std::string glsl_twin(std::string_view kernel);
/// The name of a twin: `math::exp` is `math_exp`, and `sign`, which GLSL has taken, is `sign_`.
std::string glsl_name(std::string function);
/// The line that includes a kernel file.
std::string glsl_include(std::string_view file);
/// Whether a kernel file, or one that it includes, has a line that starts to define the function.
bool glsl_defines(std::string_view file, std::string_view function);

/// The type in which shaders compute with such elements, or null if they cannot. A bool is a uint.
const char* glsl_type(Element element);

/// The text of a shader for `elementwise` of vulkan_elementwise.hpp, which applies a function that
/// `definitions` define. Each element type must have a `glsl_type`.
std::string elementwise_shader(std::string_view definitions, std::string_view function,
                               const std::vector<Element>& operands, Element result);

}  // namespace onnxconv::sdk
