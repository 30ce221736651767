#include "onnxconv/runtime/memory.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <new>

#include "onnxconv/runtime/error.hpp"

namespace onnxconv {

// A chunk is this header and then blocks, end to end. The arena and each live block hold a share.
struct alignas(alignment) Arena::Chunk {
  std::atomic<size_t> shares = 1;
  size_t size = 0;
  Chunk* next = nullptr;
  bool borrowed = false;
  size_t peak = 0;  // the furthest that a block has reached

  static Chunk* create(void* memory, size_t size, bool borrowed);
  Buffer::Block* take(size_t block_size);

  void release() {
#if !defined(ONNXCONV_BARE)
    if (shares.fetch_sub(1, std::memory_order_acq_rel) == 1 && !borrowed) {
      ::operator delete(this, std::align_val_t{alignment});
    }
#endif
  }
};

// Freeing only sets a flag, so it takes no lock. The arena joins free neighbours as it searches.
struct alignas(alignment) Buffer::Block {
  size_t size = 0;  // with this header
  Arena::Chunk* chunk = nullptr;
  std::atomic<bool> free = true;
  std::atomic<size_t> shares = 0;
  void (*destroy)(void*, size_t) = nullptr;
  size_t count = 0;

  Block* next() { return this + size / sizeof(Block); }
  bool is_free() const { return free.load(std::memory_order_acquire); }
};

Arena::Chunk* Arena::Chunk::create(void* memory, size_t size, bool borrowed) {
  auto* chunk = new (memory) Chunk{.size = size, .borrowed = borrowed};
  new (chunk + 1) Buffer::Block{.size = size, .chunk = chunk};
  return chunk;
}

Buffer::Block* Arena::Chunk::take(size_t block_size) {
  auto* block = reinterpret_cast<Buffer::Block*>(this + 1);
  const Buffer::Block* end = block + size / sizeof(Buffer::Block);
  for (; block != end; block = block->next()) {
    if (!block->is_free()) continue;
    while (block->size < block_size && block->next() != end && block->next()->is_free()) {
      block->size += block->next()->size;
    }
    if (block->size < block_size) continue;

    const size_t rest = std::exchange(block->size, block_size) - block_size;
    if (rest > 0) new (block->next()) Buffer::Block{.size = rest, .chunk = this};
    shares.fetch_add(1, std::memory_order_relaxed);
    peak = std::max(peak, size - static_cast<size_t>(end - block->next()) * sizeof(Buffer::Block));
    return new (block) Buffer::Block{.size = block_size, .chunk = this, .free = false, .shares = 1};
  }
  return nullptr;
}

Arena::Arena(std::span<std::byte> memory) {
  void* start = memory.data();
  size_t size = memory.size();
  if (std::align(alignment, sizeof(Chunk) + sizeof(Buffer::Block), start, size) == nullptr) {
    fail("the context's buffer of ", static_cast<int64_t>(memory.size()), " bytes is too small");
  }
  first_ = Chunk::create(start, size / alignment * alignment - sizeof(Chunk), true);
}

Arena::~Arena() {
  while (first_ != nullptr) {
    std::exchange(first_, first_->next)->release();
  }
}

Buffer Arena::allocate(uint64_t bytes) {
  if (bytes > SIZE_MAX / 4)
    fail("a tensor of ", static_cast<int64_t>(bytes), " bytes is too large");
  const size_t size =
      sizeof(Buffer::Block) + (static_cast<size_t>(bytes) + alignment - 1) / alignment * alignment;
  size_t total = 0;
  Chunk** link = &first_;
  for (; *link != nullptr; link = &(*link)->next) {
    if (Buffer::Block* block = (*link)->take(size)) return Buffer(block);
    total += (*link)->size;
  }
#if !defined(ONNXCONV_BARE)
  if (first_ == nullptr || !first_->borrowed) {
    // Pages that are never touched cost nothing, and few large chunks fragment less than many
    // small.
    constexpr size_t smallest = size_t{64} << 10;
    constexpr size_t most_spare = size_t{sizeof(size_t) < 8 ? 16 : 256} << 20;
    const size_t room = size + std::clamp(std::max(3 * size, total), smallest, most_spare);
    void* memory = ::operator new(sizeof(Chunk) + room, std::align_val_t{alignment});
    *link = Chunk::create(memory, room, false);
    return Buffer((*link)->take(size));
  }
#endif
  fail("the context's buffer is too small: its ", static_cast<int64_t>(total),
       " bytes have no room for ", static_cast<int64_t>(size), " more");
}

size_t Arena::peak() const {
  size_t bytes = 0;
  for (const Chunk* chunk = first_; chunk != nullptr; chunk = chunk->next) {
    // With room to align the chunk, wherever a caller's buffer starts.
    bytes += alignment + sizeof(Chunk) + chunk->peak;
  }
  return bytes;
}

bool Buffer::unique() const {
  return block_ != nullptr && block_->shares.load(std::memory_order_acquire) == 1;
}

void* Buffer::data() const { return block_ != nullptr ? block_ + 1 : nullptr; }

size_t Buffer::capacity() const { return block_ != nullptr ? block_->size - sizeof(Block) : 0; }

void Buffer::destroy_with(void (*destroy)(void*, size_t), size_t count) {
  block_->destroy = destroy;
  block_->count = count;
}

void Buffer::retain(Block* block) noexcept {
  block->shares.fetch_add(1, std::memory_order_relaxed);
}

void Buffer::release(Block* block) noexcept {
  if (block->shares.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  if (block->destroy != nullptr) block->destroy(block + 1, block->count);
  Arena::Chunk* chunk = block->chunk;
  block->free.store(true, std::memory_order_release);
  chunk->release();
}

}  // namespace onnxconv
