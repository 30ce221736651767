// Terms as C++.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/ir/terms.hpp"

namespace onnxconv::core {

/// The name that stands for a term, or nothing to have it written out.
using TermNames = std::function<std::optional<std::string>(const Term&)>;

/// Variables and functions need names. An operand without one is `$K`.
std::string print_term(const Term& term, const TermNames& names = {});

}  // namespace onnxconv::core
