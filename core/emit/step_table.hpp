// NAME_steps.hpp, from which an error at run time learns its nodes. sdk/runtime/steps.hpp tells
// how.
#pragma once

#include <string>

#include "core/emit/program.hpp"

namespace onnxconv::core {

/// Makes sure that the code counts its way through `lines`, and gives the definition of their table
/// as the constant `name`. It adds a line only where a step could fail uncounted, and at the start
/// of a body.
std::string count_steps(Program& program, Lines& lines, const std::string& name);

}  // namespace onnxconv::core
