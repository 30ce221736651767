// Vectors of any built-in number, as the compiler has them. They need no Eigen.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace onnxconv::simd {

#if defined(__AVX512F__)
inline constexpr size_t vector_bytes = 64;
#elif defined(__AVX__)
inline constexpr size_t vector_bytes = 32;
#else
inline constexpr size_t vector_bytes = 16;
#endif

template <class T>
struct LanesOf {
  using Type [[gnu::vector_size(vector_bytes)]] = T;
};

/// The widest vector of T. Operators work on each lane, and a number stands for all of them.
template <class T>
using Lanes = typename LanesOf<T>::Type;

template <class T>
inline constexpr int64_t lane_count = vector_bytes / sizeof(T);

/// Reads `count` numbers at any alignment, and sets the other lanes to zero.
template <class T>
Lanes<T> load_lanes(const T* from, int64_t count = lane_count<T>) {
  Lanes<T> lanes{};
  std::memcpy(&lanes, from, static_cast<size_t>(count) * sizeof(T));
  return lanes;
}

/// Writes the first `count` lanes at any alignment.
template <class T>
void store_lanes(Lanes<T> lanes, T* to, int64_t count = lane_count<T>) {
  std::memcpy(to, &lanes, static_cast<size_t>(count) * sizeof(T));
}

/// `number` in every lane. Subtracting zero keeps the sign of a zero.
template <class T>
Lanes<T> repeat_in_lanes(T number) {
  return number - Lanes<T>{};
}

}  // namespace onnxconv::simd
