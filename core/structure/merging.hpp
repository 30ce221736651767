// Equal functions become one, and a run of their calls becomes a loop.
#pragma once

#include "core/emit/program.hpp"

namespace onnxconv::core {

/// Finds the original of each function, and gives it a parameter for each number in which its
/// copies differ. Completes the calls with the context, the weights and those numbers.
void merge_functions(Program& program);

/// Rolls up the runs of calls in a function whose callees are merged. In loops.cpp.
void roll_loops(Program& program, Function& function);

}  // namespace onnxconv::core
