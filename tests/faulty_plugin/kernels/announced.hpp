// A kernel with a variable that is constructed at start-up, and says so.
#pragma once

#include <cstdio>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

inline const int announcement = std::fputs("the kernel's variable is constructed\n", stderr);

inline View<float> announced(Context& /*ctx*/, View<float> x) { return x; }

}  // namespace onnxconv
