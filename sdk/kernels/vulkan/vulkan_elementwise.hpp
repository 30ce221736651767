// Runs a shader that was made for one formula on operands that broadcast against each other.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "onnxconv/runtime/vulkan_context.hpp"

namespace onnxconv::vulkan {
namespace formulas {

inline constexpr size_t max_operands = 8;

/// A tensor, or else the bits of a plain number.
struct Operand {
  Operand() = default;
  template <class T>
  explicit Operand(const T& value) {
    if constexpr (std::is_base_of_v<AnyView, T>) {
      tensor = value;
    } else {
      std::memcpy(bits.data(), &value, sizeof(T));
    }
  }

  AnyView tensor;
  std::array<uint32_t, 2> bits{};
  /// Where it starts in the tensor, and its step along each axis of the result.
  int64_t start = 0;
  Shape strides;
};

struct Parameters {
  struct Source {
    std::array<uint32_t, 2> bits{};
    Int start;
    AxisInts strides;
  };

  Int count;
  AxisInts dims;
  std::array<Source, max_operands> operands;
};

/// Writes `result`. Axes that every operand crosses evenly are merged, to save divisions.
[[gnu::noinline]] inline void apply(Context& ctx, Shader shader, std::span<const Operand> operands,
                                    const AnyView& result) {
  if (result.size() == 0) return;
  Shape dims;
  std::array<Shape, max_operands> strides;
  for (int axis = result.rank() - 1; axis >= 0; --axis) {
    if (result.dim(axis) == 1) continue;
    bool merges = !dims.empty();
    for (size_t k = 0; merges && k < operands.size(); ++k) {
      merges = operands[k].strides[axis] == strides[k].back() * dims.back();
    }
    if (!merges) {
      dims.push_back(1);
      for (size_t k = 0; k < operands.size(); ++k) {
        strides[k].push_back(operands[k].strides[axis]);
      }
    }
    dims.back() *= result.dim(axis);
  }

  Parameters parameters{result.size(), dims, {}};
  Dispatch work{.shader = shader, .groups = ctx.groups_for(result.size()), .writes = {result}};
  int64_t plain = 0;
  for (size_t k = 0; k < operands.size(); ++k) {
    parameters.operands[k] = {operands[k].bits, operands[k].start, strides[k]};
    work.reads.push_back(operands[k].tensor);
    if (!operands[k].tensor.present()) plain |= int64_t{1} << k;
  }
  work.constants = {max_dim(dims.size(), 1), plain};
  ctx.dispatch(work, parameters);
}

template <class Result>
[[gnu::noinline]] Tensor<Result> broadcast(Context& ctx, Shader shader,
                                           std::span<Operand> operands) {
  Shape shape = operands.front().tensor.shape();
  for (const Operand& operand : operands.subspan(1)) {
    shape = broadcast_shapes(shape, operand.tensor.shape());
  }
  for (Operand& operand : operands) {
    operand.strides = broadcast_strides(operand.tensor.shape(), shape);
  }
  Tensor<Result> result = ctx.allocate<Result>(shape);
  apply(ctx, shader, operands, result);
  return result;
}

template <class T>
concept IsShader = std::convertible_to<const T&, Shader>;

}  // namespace formulas

/// Applies a shader to tensors and plain numbers of the types that it was made for. It takes `ctx`
/// as it comes, which makes it a better match than the CPU's `elementwise`.
template <class Result = float, class Caller, formulas::IsShader Code, class... Operands>
Tensor<Result> elementwise(Caller& ctx, const Code& shader, Operands... operands) {
  static_assert(sizeof...(Operands) <= formulas::max_operands);
  std::array all{formulas::Operand(operands)...};
  return formulas::broadcast<Result>(ctx, shader, all);
}

}  // namespace onnxconv::vulkan
