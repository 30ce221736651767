// Functions of single elements, applied to whole tensors with broadcasting. This part needs no
// Eigen: the compiler vectorises its loops. elementwise.hpp adds loops over explicit vectors.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {
namespace detail {

inline constexpr size_t max_operands = 8;

// Computes `count` results from dense operands. It is all that is compiled for each function.
using RowFunction = void (*)(void* result, const void* const* operands, int64_t count);

struct Operand {
  const void* data;
  const Shape* shape;
  size_t element_size;
};

Shape broadcast_operands(std::span<const Operand> operands);
void apply_rows(Context& ctx, RowFunction function, std::span<const Operand> operands, void* result,
                const Shape& shape, size_t element_size);

// GCC vectorises a choice by a bool only if that comes from a comparison.
template <class T>
Compute<T> read(const T* element) {
  if constexpr (std::is_same_v<T, bool>) {
    return *reinterpret_cast<const unsigned char*>(element) != 0;
  } else {
    return *element;
  }
}

// The result may overwrite an operand, which a compiler would take for a reason not to vectorise.
template <class Function, class Result, class... Ts>
[[gnu::flatten]] void apply_to_numbers(Result* result, int64_t count, const Ts*... inputs) {
  const auto at = [=](int64_t i) {
    return static_cast<Result>(Function{}(detail::read(inputs + i)...));
  };
  int64_t first = 0;
#if defined(__clang__)
  // Its pragma warns of each loop that stays scalar, so a block is read before any is written.
  if constexpr ((std::is_arithmetic_v<Ts> && ...)) {
    constexpr int64_t width = 64 / std::min({sizeof(Result), sizeof(Ts)...});
    // Vectors across the blocks would need gathers.
#pragma clang loop vectorize(disable)
    for (; first + width <= count; first += width) {
      std::array<Result, width> block;
      for (int64_t j = 0; j < width; ++j) {
        block[j] = at(first + j);
      }
      std::copy_n(block.data(), width, result + first);
    }
  }
#else
#pragma GCC ivdep
#endif
  for (int64_t i = first; i < count; ++i) {
    result[i] = at(i);
  }
}

// The type in which a row function gets the elements of a tensor.
template <class T>
using Widened = std::conditional_t<is_16_bit_float<T>, float, T>;

// Runs a row function of floats on floats of 16 bits, in blocks that stay in the cache.
template <class Result, class... Ts>
[[gnu::noinline]] void row_through_floats(RowFunction function, void* result,
                                          const void* const* operands, int64_t count) {
  constexpr int64_t block = 256;
  alignas(alignment) std::array<std::array<float, block>, sizeof...(Ts)> floats;
  for (int64_t first = 0; first < count; first += block) {
    const int64_t length = std::min(block, count - first);
    const auto widen = [&]<class T>(const T* elements, float* room) -> const void* {
      if constexpr (is_16_bit_float<T>) {
        convert_run(elements + first, room, length);
        return room;
      } else {
        return elements + first;
      }
    };
    const auto inputs = [&]<size_t... I>(std::index_sequence<I...>) {
      return std::array{widen(static_cast<const Ts*>(operands[I]), floats[I].data())...};
    }(std::index_sequence_for<Ts...>{});
    Result* const target = static_cast<Result*>(result) + first;
    if constexpr (is_16_bit_float<Result>) {
      function(floats[0].data(), inputs.data(), length);
      convert_run(floats[0].data(), target, length);
    } else {
      function(target, inputs.data(), length);
    }
  }
}

template <class Function, class Result, class... Ts>
void row_of_numbers(void* result, const void* const* operands, int64_t count) {
  if constexpr ((is_16_bit_float<Ts> || ...)) {
    row_through_floats<Result, Ts...>(row_of_numbers<Function, Widened<Result>, Widened<Ts>...>,
                                      result, operands, count);
  } else {
    [&]<size_t... I>(std::index_sequence<I...>) {
      apply_to_numbers<Function>(static_cast<Result*>(result), count,
                                 static_cast<const Ts*>(operands[I])...);
    }(std::index_sequence_for<Ts...>{});
  }
}

// The first type that is not bool, or bool.
template <class... Ts>
struct FirstNumber {
  using Type = bool;
};
template <class T, class... Ts>
struct FirstNumber<T, Ts...> {
  using Type = std::conditional_t<std::is_same_v<T, bool>, typename FirstNumber<Ts...>::Type, T>;
};

template <class Function, class... Ts>
using ResultOf =
    std::conditional_t<std::is_same_v<std::invoke_result_t<Function, Compute<Ts>...>, bool>, bool,
                       typename FirstNumber<Ts...>::Type>;

template <class T>
concept IsTensor = requires { typename std::remove_cvref_t<T>::Element; };

template <class T>
auto as_view(T&& operand) {
  if constexpr (IsTensor<T>) {
    return View<typename std::remove_cvref_t<T>::Element>(std::forward<T>(operand));
  } else {
    return View<std::remove_cvref_t<T>>(&operand, {});
  }
}

// The element type of a tensor or a plain number.
template <class T>
using ElementOf = typename decltype(as_view(std::declval<T>()))::Element;

template <class Result, class... Ts>
[[gnu::noinline]] Tensor<Result> apply_to_views(Context& ctx, RowFunction function,
                                                const View<Ts>&... inputs) {
  static_assert(sizeof...(Ts) <= max_operands);
  const std::array operands{Operand{inputs.data(), &inputs.shape(), sizeof(Ts)}...};
  const Shape shape = broadcast_operands(operands);

  const View<Result>* spare = nullptr;
  const auto consider = [&]<class T>(const View<T>& input) {
    if constexpr (std::is_same_v<T, Result> && std::is_trivially_copyable_v<T>) {
      if (spare == nullptr && input.buffer().unique() && input.shape() == shape) spare = &input;
    }
  };
  (consider(inputs), ...);
  Tensor<Result> result = spare != nullptr ? ctx.reuse(*spare) : ctx.allocate<Result>(shape);
  apply_rows(ctx, function, operands, result.data(), shape, sizeof(Result));
  return result;
}

// Shared by all functions and never inlined, so that a step of a model compiles to one plain call.
template <class Result, class... Operands>
[[gnu::noinline]] Tensor<Result> apply(Context& ctx, RowFunction function, Operands&&... operands) {
  return apply_to_views<Result>(ctx, function, as_view(std::forward<Operands>(operands))...);
}

}  // namespace detail

/// Names a function that is simple enough for the compiler to vectorise. `add(ctx, a, b)` applies
/// it to tensors and plain numbers that broadcast against each other, with one Compute<T> of each.
/// The result is bool if the function's is, and otherwise has the type of the first operand that is
/// not bool. `add(a, b)` calls it on values, inside another elementwise function.
template <class Function>
struct Pointwise {
  Function function;

  template <class... Operands>
  auto operator()(Context& ctx, Operands&&... operands) const {
    using Result = detail::ResultOf<Function, detail::ElementOf<Operands>...>;
    return detail::apply<Result>(
        ctx, detail::row_of_numbers<Function, Result, detail::ElementOf<Operands>...>,
        std::forward<Operands>(operands)...);
  }

  template <class... Ts>
    requires(std::is_copy_constructible_v<Ts> && ...)
  auto operator()(const Ts&... values) const {
    return function(static_cast<std::common_type_t<Ts...>>(values)...);
  }
};
template <class Function>
Pointwise(Function) -> Pointwise<Function>;

}  // namespace onnxconv
