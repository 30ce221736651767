// The order in which top_k and unique sort.
#pragma once

#include <cmath>

#include "onnxconv/runtime/numbers.hpp"

namespace onnxconv::sorting {

/// Like `a < b`, but NaNs are equal to each other and larger than any number, as sorting needs.
template <class T>
bool precedes(const T& a, const T& b) {
  if constexpr (is_float<T>) {
    const Compute<T> first = a;
    const Compute<T> second = b;
    return !(first >= second) && !std::isnan(first);
  } else {
    return a < b;
  }
}

}  // namespace onnxconv::sorting
