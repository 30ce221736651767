// Formulas as function objects: a kernel's name, a lambda, or a function with a name of its own.
#pragma once

#include <optional>
#include <string>

#include "core/identifiers.hpp"
#include "core/ir/terms.hpp"

namespace onnxconv::core {

/// How a step writes a term of the kind `function`. Nothing if it is long or uses a part twice.
std::optional<std::string> print_inline_function(const Term& function);

/// A word for what it computes: `sum`, or the one function that it calls.
std::string formula_word(const Term& function);
/// A name for a short one that many steps use.
std::string formula_name(const Term& function);
/// `scale` or `shift` for an operand that it multiplies by or adds, and otherwise nothing.
std::string operand_word(const Term& function, size_t operand);

/// The definition of any such function, whose variables hide nothing of `outer`.
std::string print_named_function(const Term& function, const std::string& name,
                                 const Identifiers& outer);

}  // namespace onnxconv::core
