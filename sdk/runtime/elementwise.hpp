// Functions of single elements, applied to whole tensors with broadcasting, a vector at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "onnxconv/runtime/activation.hpp"
#include "onnxconv/runtime/broadcast.hpp"
#include "onnxconv/runtime/lanes.hpp"
#include "onnxconv/runtime/simd_math.hpp"

namespace onnxconv {
namespace detail {

template <class Function, class... Ts>
[[gnu::flatten]] void apply_to_vectors(float* result, int64_t count, const Ts*... inputs) {
  using simd::Floats;
  int64_t i = 0;
  for (; i + Floats::size <= count; i += Floats::size) {
    Floats(Function{}(Floats::load(inputs + i)...)).store(result + i);
  }
  if (i == count) return;
  Floats(Function{}(Floats::load(inputs + i, count - i, 1)...)).store(result + i, count - i);
}

template <class Function>
[[gnu::flatten]] void apply_to_doubles(double* result, int64_t count, const double* input) {
  constexpr int64_t lanes = simd::lane_count<double>;
  int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    simd::store_lanes(Function{}(simd::load_lanes(input + i)), result + i);
  }
  if (i == count) return;
  simd::store_lanes(Function{}(simd::load_lanes(input + i, count - i)), result + i, count - i);
}

template <class Function, class Result, class... Ts>
void row_function(void* result, const void* const* operands, int64_t count) {
  if constexpr ((std::is_same_v<Result, float> && ... && std::is_same_v<Ts, float>)) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      apply_to_vectors<Function>(static_cast<float*>(result), count,
                                 static_cast<const float*>(operands[I])...);
    }(std::index_sequence_for<Ts...>{});
  } else if constexpr ((is_16_bit_float<Ts> || ...)) {
    row_through_floats<Result, Ts...>(row_function<Function, Widened<Result>, Widened<Ts>...>,
                                      result, operands, count);
  } else if constexpr (std::is_same_v<Result, double> && requires { Function::of_doubles; }) {
    apply_to_doubles<decltype(Function::of_doubles)>(static_cast<double*>(result), count,
                                                     static_cast<const double*>(operands[0]));
  } else {
    row_of_numbers<Function, Result, Ts...>(result, operands, count);
  }
}

template <class... Ts>
inline constexpr bool any_vector = (std::is_same_v<Ts, simd::Floats> || ...);

}  // namespace detail

/// Applies `function`, a generic lambda without captures, to tensors and plain numbers that
/// broadcast against each other. If all are floats of 16 or 32 bits it gets simd::Floats, and
/// otherwise one Compute<T> of each. The result is bool if the function's is, and otherwise has the
/// type of the first operand that is not bool.
template <class Function, class... Operands>
auto elementwise(Context& ctx, [[maybe_unused]] Function function, Operands&&... operands) {
  using Result = detail::ResultOf<Function, detail::ElementOf<Operands>...>;
  return detail::apply<Result>(
      ctx, detail::row_function<Function, Result, detail::ElementOf<Operands>...>,
      std::forward<Operands>(operands)...);
}

/// Names an elementwise function, so that `relu(ctx, x)` applies it to tensors, and `relu(x)` to
/// numbers or vectors inside another such function. The lambda must compile for simd::Floats.
template <class Function>
struct Elementwise {
  Function function;

  template <class... Operands>
  auto operator()(Context& ctx, Operands&&... operands) const {
    return elementwise(ctx, function, std::forward<Operands>(operands)...);
  }

  template <class... Ts>
    requires(std::is_copy_constructible_v<Ts> && ...)
  auto operator()(const Ts&... values) const {
    if constexpr (detail::any_vector<Ts...>) {
      return function(simd::Floats(values)...);
    } else {
      return function(values...);
    }
  }
};
template <class Function>
Elementwise(Function) -> Elementwise<Function>;

/// Adapts a function that takes only numbers: given vectors, it goes lane by lane.
template <class Function>
struct Lanewise {
  Function function;

  template <class... Ts>
  auto operator()(const Ts&... values) const {
    if constexpr (detail::any_vector<Ts...>) {
      return simd::each_lane(function, simd::Floats(values)...);
    } else {
      return function(values...);
    }
  }
};
template <class Function>
Lanewise(Function) -> Lanewise<Function>;

/// A function of one operand, with a second form that takes simd::Lanes<double>.
template <class Function, class OfDoubles>
struct WithDoubles {
  Function function;
  OfDoubles of_doubles;

  template <class T>
  auto operator()(T x) const {
    return function(x);
  }
};
template <class Function, class OfDoubles>
WithDoubles(Function, OfDoubles) -> WithDoubles<Function, OfDoubles>;

}  // namespace onnxconv
