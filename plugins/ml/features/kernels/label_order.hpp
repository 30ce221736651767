// The order in which the keys of an encoder are kept.
#pragma once

#include <cmath>
#include <type_traits>

namespace onnxconv {

/// Ascending, with NaN as a key like any other, after all numbers.
struct LabelOrder {
  template <class T>
  bool operator()(const T& a, const T& b) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(b)) return !std::isnan(a);
    }
    return a < b;
  }
};

}  // namespace onnxconv
