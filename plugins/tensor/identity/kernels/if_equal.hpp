// A check of two sizes that only the inputs settle.
#pragma once

#include "onnxconv/runtime/tensor.hpp"

namespace onnxconv {

/// Gives `x`, and fails unless the sizes are equal.
template <class T>
View<T> if_equal(View<T> x, int64_t a, int64_t b, const char* what) {
  if (a != b) fail(what, " must be equal, but are ", a, " and ", b);
  return x;
}

}  // namespace onnxconv
