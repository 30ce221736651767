// The identifiers of a program: its functions, and the variables and weights of each.
#pragma once

#include <string>
#include <unordered_map>

#include "core/emit/roles.hpp"
#include "core/identifiers.hpp"

namespace onnxconv::core {

/// By the places of functions, or by variables.
using Names = std::unordered_map<size_t, std::string>;

/// For each original function but `forward`. In function_names.cpp.
Names name_functions(const Program& program, const Roles& roles, const Library& library,
                     Identifiers& scope);

/// What the naming of one function's variables goes by.
struct Naming {
  const Program& program;
  const Roles& roles;
  const Names& functions;
  /// Of the original functions that are named so far, which include its callees.
  const std::unordered_map<size_t, Names>& locals;
};

/// The names of a function's locals, but for those in `given`, and the paths of its members in its
/// struct of weights: `query.bias`. In local_names.cpp.
Names name_variables(const Naming& naming, const Function& function, const Identifiers& outer,
                     Names given = {});

}  // namespace onnxconv::core
