// Asking the cache for memory ahead of its use.
#pragma once

#include <cstdint>

namespace onnxconv {

/// The address of `data[offset]`. As an integer, it may lie outside the array.
template <class T>
uintptr_t address_of(const T* data, int64_t offset = 0) {
  return reinterpret_cast<uintptr_t>(data) + static_cast<uintptr_t>(offset) * sizeof(T);
}

/// Asks the nearest cache for `data[offset]`, which need not exist.
template <class T>
[[gnu::always_inline]] inline void prefetch(const T* data, int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address_of(data, offset)));
}

/// The same for the second-level cache, which can await more lines at once.
template <class T>
[[gnu::always_inline]] inline void prefetch_far(const T* data, int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address_of(data, offset)), 0, 2);
}

/// Memory that a tile asks the cache for as it works, `step` bytes further for each unit of depth.
struct Lookahead {
  uintptr_t address = 0;
  uintptr_t step = 0;

  void advance() {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
    address += step;
  }
};

}  // namespace onnxconv
