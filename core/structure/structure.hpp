// From one long list of steps to functions and loops.
#pragma once

#include "core/emit/program.hpp"

namespace onnxconv::core {

/// Moves a step that stands apart from its module to its first reader there. A file that an
/// optimiser has sorted begins with whatever all its layers can work out at once.
void gather_modules(Program& program);

/// Moves *side work* ahead of the blocks that it serves: a mask or a table of positions, which an
/// exporter leaves in the first layer that needs it, so that this differs from the others.
void hoist_side_work(Program& program);

/// Writes each output into its slot right after the last step that reads it, and so in its layer.
void place_stores(Program& program);

/// Turns `program.forward` into `program.functions`. It keeps the order of the steps.
void make_functions(Program& program);

}  // namespace onnxconv::core
