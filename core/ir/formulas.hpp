// Formulas: the terms in which elementwise ops are fused. Each op is one `operation` of the graph.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/ir/terms.hpp"

namespace onnxconv::core {

/// What a plugin wrote, as a formula. Anything but an operand or a number is one operation.
const Term* as_formula(TermTable& table, const Term* term);

/// The formula with `arguments[K]` in place of each operand K.
const Term* substitute(TermTable& table, const Term& formula, const Terms& arguments);

/// The numbers of the operands that it mentions.
std::vector<size_t> operands_of(const Term& formula);

size_t count_operations(const Term& formula);

/// As one C++ expression over $0, $1, ... Nothing if writing out what it shares is too much.
std::optional<std::string> print_flat(const Term& formula);

}  // namespace onnxconv::core
