// The memory behind tensors: counted blocks, cut from a few large chunks and used again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace onnxconv {

/// Every buffer and every weight starts at a multiple of this many bytes.
inline constexpr size_t alignment = 64;

/// One share in a block of an arena. Copies share the block, on any thread, and the last one frees
/// it. It stays valid past the arena's end.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer& other) noexcept : block_(other.block_) {
    if (block_ != nullptr) retain(block_);
  }
  Buffer(Buffer&& other) noexcept : block_(std::exchange(other.block_, nullptr)) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(block_, other.block_);
    return *this;
  }
  ~Buffer() {
    if (block_ != nullptr) release(block_);
  }

  /// Whether there is a block and this is its only share.
  bool unique() const;
  /// The block's first byte and its size, which is at least what was asked for.
  void* data() const;
  size_t capacity() const;
  /// Has `destroy(data(), count)` called before the block is freed.
  void destroy_with(void (*destroy)(void*, size_t), size_t count);

  /// The share as a pointer that C can hold, and back again, once.
  void* to_handle() && { return std::exchange(block_, nullptr); }
  static Buffer from_handle(void* handle) { return Buffer(static_cast<Block*>(handle)); }

 private:
  friend class Arena;
  struct Block;
  explicit Buffer(Block* block) : block_(block) {}
  static void retain(Block* block) noexcept;
  static void release(Block* block) noexcept;

  Block* block_ = nullptr;
};

/// Hands out the first free block that fits. The same requests therefore get the same addresses, so
/// a repeated call needs no new chunk, and recently used memory is used again first.
class Arena {
 public:
  /// Takes chunks from the heap as it needs them.
  Arena() = default;
  /// Has `memory` as its only chunk.
  explicit Arena(std::span<std::byte> memory);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  Buffer allocate(uint64_t bytes);
  /// How many bytes of its chunks have ever been in use.
  size_t peak() const;

 private:
  friend class Buffer;
  struct Chunk;
  Chunk* first_ = nullptr;
};

}  // namespace onnxconv
