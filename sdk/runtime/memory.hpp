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
  void* data() const {
    return block_ != nullptr ? reinterpret_cast<std::byte*>(block_) + alignment : nullptr;
  }
  size_t capacity() const;
  /// Whether this is the only share of a block that has `bytes` from `start` on, which are then
  /// free to be used.
  bool claim(const void* start, uint64_t bytes) const;
  /// Whether there is a block, and to keep it for `bytes` of its elements keeps little other
  /// memory.
  bool is_snug(size_t bytes) const;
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

namespace detail {

/// Decides when an arena gives memory back: after a run of calls that each needed far less than it
/// holds. If a large call then recurs, it waits for runs that are longer than that gap.
class Retention {
 public:
  /// An arena that holds no more than this never gives any back.
  static constexpr size_t negligible = size_t{4} << 20;
  enum class Verdict { needed, wait, give_back };

  /// Takes the bytes that the arena holds after a call, and those that the call used.
  Verdict judge(size_t held, size_t used);

 private:
  static constexpr int least_patience = 8;
  static constexpr int most_patience = 1024;

  int patience_ = least_patience;
  int small_calls_ = 0;
  size_t most_used_ = 0;  // by one of those
  // Until it is clear whether the last giving back was right: the calls since, and what it left.
  int calls_since_giving_ = -1;
  size_t kept_ = 0;
};

}  // namespace detail

/// Hands out the first free block that fits. The same requests therefore get the same addresses, so
/// a repeated call needs no new chunk, and recently used memory is used again first.
class Arena {
 public:
  enum class Use { scratch, outputs, borrowed };

  /// Takes chunks from the heap as it needs them.
  explicit Arena(Use use) : use_(use) {}
  /// Has `memory` as its only chunk.
  explicit Arena(std::span<std::byte> memory);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  bool is_borrowed() const { return use_ == Use::borrowed; }
  Buffer allocate(uint64_t bytes);
  /// Writes to `bytes` of free memory, which only `trim` then gives back.
  void reserve(size_t bytes);
  /// The most bytes of its chunks that have been in use.
  size_t peak() const;

  /// Counts a call of a model, and now and then gives back what the last calls did not need.
  void count_call() {
    if (is_large_) review();
  }
  /// Gives back all that no block uses.
  void trim();

 private:
  friend class Buffer;
  struct Chunk;

  Chunk* add_chunk(size_t block_size);
  void review();
  void keep_only_recent();

  Chunk* first_ = nullptr;
  Use use_;
  bool is_large_ = false;
  size_t earlier_peak_ = 0;
  detail::Retention retention_;
};

}  // namespace onnxconv
