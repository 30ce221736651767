// XXH64 with a seed of 0, which is the checksum of a weights file.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace onnxconv::detail {

/// Hashes one run of bytes, perhaps while it still grows.
class Checksum {
 public:
  /// Takes all the bytes so far, and works on those that are new.
  void advance(std::span<const std::byte> bytes) {
    auto [a, b, c, d] = lanes_;
    size_t at = done_;
    for (; bytes.size() - at >= stripe; at += stripe) {
      a = mix(a, word<uint64_t>(&bytes[at]));
      b = mix(b, word<uint64_t>(&bytes[at + 8]));
      c = mix(c, word<uint64_t>(&bytes[at + 16]));
      d = mix(d, word<uint64_t>(&bytes[at + 24]));
    }
    lanes_ = {a, b, c, d};
    done_ = at;
  }

  /// Takes all the bytes, and gives their hash.
  uint64_t finish(std::span<const std::byte> bytes) {
    advance(bytes);
    uint64_t hash = (done_ > 0 ? joined_lanes() : prime5) + bytes.size();
    std::span rest = bytes.subspan(done_);
    for (; rest.size() >= 8; rest = rest.subspan(8)) {
      hash = std::rotl(hash ^ mix(0, word<uint64_t>(rest.data())), 27) * prime1 + prime4;
    }
    if (rest.size() >= 4) {
      hash = std::rotl(hash ^ (word<uint32_t>(rest.data()) * prime1), 23) * prime2 + prime3;
      rest = rest.subspan(4);
    }
    for (const std::byte byte : rest) {
      hash = std::rotl(hash ^ (std::to_integer<uint64_t>(byte) * prime5), 11) * prime1;
    }
    hash = (hash ^ (hash >> 33)) * prime2;
    hash = (hash ^ (hash >> 29)) * prime3;
    return hash ^ (hash >> 32);
  }

 private:
  static constexpr size_t stripe = 32;
  static constexpr uint64_t prime1 = 0x9e3779b185ebca87;
  static constexpr uint64_t prime2 = 0xc2b2ae3d27d4eb4f;
  static constexpr uint64_t prime3 = 0x165667b19e3779f9;
  static constexpr uint64_t prime4 = 0x85ebca77c2b2ae63;
  static constexpr uint64_t prime5 = 0x27d4eb2f165667c5;

  template <class Word>
  static uint64_t word(const std::byte* bytes) {
    Word value = 0;
    std::memcpy(&value, bytes, sizeof(value));
    return value;
  }

  static uint64_t mix(uint64_t lane, uint64_t input) {
    lane = std::rotl(lane + input * prime2, 31) * prime1;
#if defined(__AVX512F__)
    asm("" : "+r"(lane));  // keeps the lanes out of one vector, whose products take far longer
#endif
    return lane;
  }

  uint64_t joined_lanes() const {
    uint64_t hash = std::rotl(lanes_[0], 1) + std::rotl(lanes_[1], 7) + std::rotl(lanes_[2], 12) +
                    std::rotl(lanes_[3], 18);
    for (const uint64_t lane : lanes_) {
      hash = (hash ^ mix(0, lane)) * prime1 + prime4;
    }
    return hash;
  }

  std::array<uint64_t, 4> lanes_{prime1 + prime2, prime2, 0, 0 - prime1};
  size_t done_ = 0;
};

}  // namespace onnxconv::detail
