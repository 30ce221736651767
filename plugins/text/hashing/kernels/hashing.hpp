// Austin Appleby's MurmurHash3, in its form of 32 bits.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

inline uint32_t murmur_hash3(const void* bytes, size_t size, uint32_t seed) {
  uint32_t hash = seed;
  for (size_t at = 0; at < size; at += 4) {
    uint32_t word = 0;
    std::memcpy(&word, static_cast<const char*>(bytes) + at, std::min<size_t>(size - at, 4));
    hash ^= std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
    if (at + 4 <= size) hash = std::rotl(hash, 13) * 5 + 0xe6546b64U;
  }
  hash ^= static_cast<uint32_t>(size);
  hash = (hash ^ hash >> 16) * 0x85ebca6bU;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
  return hash ^ hash >> 16;
}

/// The hash of each string, or of the bytes of each number.
template <class Hash, class T>
Tensor<Hash> murmur_hash3(Context& ctx, View<T> x, uint32_t seed) {
  Tensor<Hash> y = ctx.allocate<Hash>(x.shape());
  std::transform(x.begin(), x.end(), y.begin(), [&](const T& item) {
    if constexpr (std::is_same_v<T, std::string>) {
      return static_cast<Hash>(murmur_hash3(item.data(), item.size(), seed));
    } else {
      return static_cast<Hash>(murmur_hash3(&item, sizeof(T), seed));
    }
  });
  return y;
}

}  // namespace onnxconv
