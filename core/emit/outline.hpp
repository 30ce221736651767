// Cuts a long run of steps into functions: along the model's own modules where it can, and at
// narrow points otherwise.
#pragma once

#include <string>
#include <vector>

#include "core/emit/program.hpp"

namespace onnxconv::core {

struct Function {
  /// The variable that names it.
  size_t name = 0;
  /// The module that it computes.
  std::vector<std::string> path{};
  std::vector<size_t> parameters{};
  std::vector<size_t> results{};
  /// Without the statement that returns.
  Lines lines{};
  bool uses_weights = false;
};

/// Moves lines of `program.forward` into functions, and gives each before those that call it.
std::vector<Function> outline(Program& program);

}  // namespace onnxconv::core
