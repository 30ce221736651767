// Reading and changing sequences. Their tensors are shared, never copied.
#pragma once

#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>

#include "onnxconv/runtime/containers.hpp"

namespace onnxconv {

template <class T>
Tensor<int64_t> sequence_length(Context& ctx, const Sequence<T>& sequence) {
  return scalar<int64_t>(ctx, std::ssize(sequence));
}

/// A position may count from the end, here and below.
template <class T>
View<T> sequence_at(const Sequence<T>& sequence, int64_t position) {
  return sequence[normalize_index(position, std::ssize(sequence))];
}

template <class T>
Sequence<T> sequence_append(Sequence<T> sequence, std::type_identity_t<View<T>> tensor) {
  sequence.push_back(std::move(tensor));
  return sequence;
}

/// Puts a tensor in front of the one at `position`, which may also be the length.
template <class T>
Sequence<T> sequence_insert(Sequence<T> sequence, std::type_identity_t<View<T>> tensor,
                            int64_t position) {
  const int64_t length = std::ssize(sequence);
  const int64_t index = position == length ? length : normalize_index(position, length);
  sequence.insert(sequence.begin() + index, std::move(tensor));
  return sequence;
}

template <class T>
Sequence<T> sequence_erase(Sequence<T> sequence, int64_t position = -1) {
  sequence.erase(sequence.begin() + normalize_index(position, std::ssize(sequence)));
  return sequence;
}

}  // namespace onnxconv
