// What the arena tells the system and the address sanitizer about memory that is not in use.
#pragma once

#include <cstddef>

#include "onnxconv/runtime/linkage.hpp"

#if defined(__SANITIZE_ADDRESS__)
#define ONNXCONV_POISONS
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ONNXCONV_POISONS
#endif
#endif

// The arena's own records lie poisoned between the tensors, so the sanitizer needs no gaps and a
// buffer's size holds with it too. A function that touches a record has this mark, and passes no
// member by reference to one without it, such as std::max.
#if defined(ONNXCONV_POISONS)
#define ONNXCONV_READS_POISON [[gnu::no_sanitize_address]]
// <sanitizer/asan_interface.h> is not installed with every compiler.
extern "C" void __asan_poison_memory_region(const volatile void* start, size_t size);
extern "C" void __asan_unpoison_memory_region(const volatile void* start, size_t size);
#else
#define ONNXCONV_READS_POISON
#endif

namespace onnxconv::detail {

/// Has the address sanitizer report any access to these bytes.
inline void poison([[maybe_unused]] const void* start, [[maybe_unused]] size_t size) {
#if defined(ONNXCONV_POISONS)
  __asan_poison_memory_region(start, size);
#endif
}

inline void unpoison([[maybe_unused]] const void* start, [[maybe_unused]] size_t size) {
#if defined(ONNXCONV_POISONS)
  __asan_unpoison_memory_region(start, size);
#endif
}

/// Gives the whole pages from `begin` to `end` back to the system, if it takes any. They stay
/// usable, but lose what they held.
void discard_pages(std::byte* begin, std::byte* end) noexcept;

}  // namespace onnxconv::detail
