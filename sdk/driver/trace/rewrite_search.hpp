// Finds the rewrite at fault, in a model that is right without rewrites.
#pragma once

#include <string>

#include "sdk/driver/trace/trials.hpp"

namespace onnxconv::driver {

struct Culprit {
  /// One name, unless the model does not convert with some of these and without the others.
  Names rewrites{};
  /// Lines for the user, each after a line break.
  std::string message{};
};

/// The `values` of `subject` are known to be wrong, and to be right with -O0.
Culprit find_faulty_rewrite(Subject subject, const Names& values, Trials& trials);

}  // namespace onnxconv::driver
