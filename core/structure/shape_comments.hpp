// The shapes in the comments of a line that stands for several.
#pragma once

#include <span>

#include "core/emit/program.hpp"

namespace onnxconv::core {

/// `height_by_28` in one copy of a function and `height_by_56` in another is `height_by_n` in all.
void unify_dim_names(Program& program, Function& original);

/// One comment for several lines. `names` has the variables for some lists of numbers.
std::optional<std::vector<AxisText>> common_shape(std::span<const Line* const> lines,
                                                  const std::map<Words, std::string>& names = {});

}  // namespace onnxconv::core
