// Formulas as function objects: a kernel's name, a lambda, or a function with a name of its own.
#pragma once

#include <optional>
#include <string>

#include "core/identifiers.hpp"
#include "core/ir/terms.hpp"

namespace onnxconv::core {

/// How a step writes a term of the kind `function`. Nothing if it is long or uses a part twice.
std::optional<std::string> print_inline_function(const Term& function);

/// The definition of any such function, whose variables hide nothing of `outer`.
std::string print_named_function(const Term& function, const std::string& name,
                                 const Identifiers& outer);

}  // namespace onnxconv::core
