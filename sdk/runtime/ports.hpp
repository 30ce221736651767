// What NAME_ports.hpp does with the members of a State, and with many outputs.
#pragma once

#include <array>
#include <utility>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// Refuses a state of which a failed call has updated only a part.
inline void check_whole(bool is_interrupted) {
  if (is_interrupted)
    fail("an earlier call failed with this state: reset it, or go on from a copy");
}

/// Starts a member that neither a call nor the caller has set.
template <class T>
void zeros_if_absent(Context& ctx, View<T>& member, const Shape& shape) {
  if (!member.present()) member = ctx.filled<T>(shape, T{});
}

/// Frees a member from the caller's inputs and from the scratch memory.
template <class T>
[[gnu::noinline]] void keep_member(Context& ctx, View<T>& member) {
  if (member.present()) member = ctx.own(std::move(member));
}

/// The same for an output.
template <class T>
[[gnu::noinline]] void hand_over(Context& ctx, View<T>& result, Tensor<T>& output) {
  output = ctx.own(std::move(result));
}

}  // namespace onnxconv
