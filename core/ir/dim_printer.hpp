// Dims as C++ expressions of type int64_t, which also serve in messages and comments.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/ir/dims.hpp"

namespace onnxconv::core {

/// The name of an atom, or nothing to have it written out.
using AtomNames = std::function<std::string(int atom)>;

/// A symbol that `names` does not name has its own name, or a number. An unknown dim is `?`.
std::string print_dim(const DimTable& table, Dim dim, const AtomNames& names = {});
std::string print_dims(const DimTable& table, const std::vector<Dim>& dims);

/// An atom written out, with names for those inside it.
std::string print_atom(const DimTable& table, int index, const AtomNames& names);

/// The same for an atom that is a comparison, as a bool.
std::string print_comparison(const DimTable& table, int index, const AtomNames& names);

/// The expression, in parentheses if an operator stands outside all others.
std::string parenthesized(const std::string& expression);

}  // namespace onnxconv::core
