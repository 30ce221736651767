// Functions of single elements, applied to whole tensors with broadcasting.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/simd_math.hpp"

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

template <class Function, class Result, class... Ts, size_t... I>
[[gnu::flatten]] void apply_row(Result* result, [[maybe_unused]] std::index_sequence<I...> indices,
                                const void* const* operands, int64_t count) {
  const std::tuple inputs{static_cast<const Ts*>(operands[I])...};
  if constexpr ((std::is_same_v<Result, float> && ... && std::is_same_v<Ts, float>)) {
    using simd::Floats;
    int64_t i = 0;
    for (; i + Floats::size <= count; i += Floats::size) {
      Floats(Function{}(Floats::load(std::get<I>(inputs) + i)...)).store(result + i);
    }
    if (i == count) return;
    Floats(Function{}(Floats::load(std::get<I>(inputs) + i, count - i, 1)...))
        .store(result + i, count - i);
  } else {
    for (int64_t i = 0; i < count; ++i) {
      result[i] =
          static_cast<Result>(Function{}(static_cast<Compute<Ts>>(std::get<I>(inputs)[i])...));
    }
  }
}

template <class Function, class Result, class... Ts>
void row_function(void* result, const void* const* operands, int64_t count) {
  apply_row<Function, Result, Ts...>(static_cast<Result*>(result), std::index_sequence_for<Ts...>{},
                                     operands, count);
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

template <class Function, class... Ts>
[[gnu::noinline]] Tensor<ResultOf<Function, Ts...>> apply(Context& ctx, View<Ts>... inputs) {
  static_assert(sizeof...(Ts) <= max_operands);
  using Result = ResultOf<Function, Ts...>;
  const std::array operands{Operand{inputs.data(), &inputs.shape(), sizeof(Ts)}...};
  const Shape shape = broadcast_operands(operands);

  Tensor<Result> result;
  const auto try_in_place = [&]<class T>(const View<T>& input) {
    if constexpr (std::is_same_v<T, Result> && std::is_trivially_copyable_v<T>) {
      if (!result.present() && input.buffer().unique() && input.shape() == shape) {
        result = ctx.reuse(input);
      }
    }
  };
  (try_in_place(inputs), ...);
  if (!result.present()) result = ctx.allocate<Result>(shape);
  apply_rows(ctx, row_function<Function, Result, Ts...>, operands, result.data(), shape,
             sizeof(Result));
  return result;
}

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

template <class... Ts>
inline constexpr bool any_vector = (std::is_same_v<Ts, simd::Floats> || ...);

}  // namespace detail

/// Applies `function`, a generic lambda without captures, to tensors and plain numbers that
/// broadcast against each other. If all are float it gets simd::Floats, and otherwise one
/// Compute<T> of each. The result is bool if the function's is, and otherwise has the type of the
/// first operand that is not bool.
template <class Function, class... Operands>
auto elementwise(Context& ctx, [[maybe_unused]] Function function, Operands&&... operands) {
  return detail::apply<Function>(ctx, detail::as_view(std::forward<Operands>(operands))...);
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

/// An elementwise function of one float, for a kernel to apply to results while they are still in
/// the cache. It is made from a name such as `relu`, or from a generic lambda without captures.
class Activation {
 public:
  Activation() = default;
  template <class Function>
    requires(!std::is_same_v<Function, Activation>)
  Activation([[maybe_unused]] Function function) : apply_(&apply<Function>) {}

  explicit operator bool() const { return apply_ != nullptr; }

  /// Applies the function, if there is one, in place to `rows` rows that start `stride` apart.
  void operator()(float* data, int64_t rows, int64_t columns, int64_t stride) const {
    if (apply_ != nullptr) apply_(data, rows, columns, stride);
  }

 private:
  template <class Function>
  [[gnu::flatten]] static void apply(float* data, int64_t rows, int64_t columns, int64_t stride) {
    for (int64_t row = 0; row < rows; ++row, data += stride) {
      const void* operand = data;
      detail::row_function<Function, float, float>(data, &operand, columns);
    }
  }

  void (*apply_)(float*, int64_t, int64_t, int64_t) = nullptr;
};

}  // namespace onnxconv
