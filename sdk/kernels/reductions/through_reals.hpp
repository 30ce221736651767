// Lets a kernel for float and double serve every numeric type.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv::reals {

/// The narrower of float and double that holds the values of T, as far as either does.
template <class T>
using For = std::conditional_t<std::is_same_v<T, float> || sizeof(T) <= 2, float, double>;

template <class T>
View<For<T>> from(Context& ctx, View<T> x) {
  return convert<For<T>>(ctx, std::move(x));
}

/// A number as a T. An integer type truncates it, stops at its own limits, and takes NaN for 0.
template <class T, class Real>
T narrow(Real x) {
  if constexpr (std::is_integral_v<T>) {
    return detail::truncate_within_range<T>(x);
  } else {
    return static_cast<T>(x);
  }
}

/// The elements of `x`, narrowed to T. They are copied only if the type differs.
template <class T>
View<T> to(Context& ctx, View<For<T>> x) {
  if constexpr (is_float<T>) {
    return convert<T>(ctx, std::move(x));
  } else {
    Tensor<T> result = ctx.allocate<T>(x.shape());
    std::transform(x.begin(), x.end(), result.begin(), narrow<T, For<T>>);
    return result;
  }
}

/// A function of each element of `x`, written over it if nothing else needs it.
template <class T, class Function>
View<T> map(Context& ctx, View<T> x, const Function& function) {
  Tensor<T> result = ctx.reuse(x);
  std::transform(x.begin(), x.end(), result.begin(), function);
  return result;
}

}  // namespace onnxconv::reals
