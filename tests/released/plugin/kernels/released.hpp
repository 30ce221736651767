// What the formulas and the steps of the released plugin call.
#pragma once

#include <utility>

#include "onnxconv/runtime/elementwise.hpp"

namespace onnxconv::released {

inline constexpr bool subtracts = true;

template <int Factor, int Shift>
struct Affine {
  template <class T>
  T operator()(T x) const {
    return x * float{Factor} + float{Shift};
  }
};

template <int Factor, int Shift>
inline constexpr Affine<Factor, Shift> affine;

/// `elementwise` under a name that shows which steps this plugin wrote.
template <class Function, class... Operands>
auto apply(Context& ctx, Function function, Operands&&... operands) {
  return elementwise(ctx, function, std::forward<Operands>(operands)...);
}

}  // namespace onnxconv::released
