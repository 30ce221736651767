// What is left of an input that the converted model does not take.
#pragma once

#include <string>

#include "core/ir/graph.hpp"

namespace onnxconv::core {

struct DroppedInput {
  /// It has an initializer, --value gives it a value, or --from cuts it off.
  enum class Reason { has_default, fixed, cut_off };

  std::string name;
  Reason reason;
  /// As in Model::input_positions.
  int position;
  /// The constant that takes its place, unless it is cut off.
  const Value* value;
};

}  // namespace onnxconv::core
