#include "onnxconv/runtime/memory.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <memory>
#include <new>

#include "onnxconv/runtime/error.hpp"
#include "onnxconv/runtime/holes.hpp"
#include "onnxconv/runtime/pages.hpp"

namespace onnxconv {

static_assert(alignment == detail::Holes::record_size);

// Any output may keep a chunk of this size alive.
constexpr size_t tiny_chunk = size_t{8} << 10;

// The record ahead of a buffer's elements. The members of std::atomic may not read poison, so the
// shares are counted with the compiler's own functions.
struct alignas(alignment) Buffer::Block {
  size_t size;  // with this record
  Arena::Chunk* chunk;
  size_t shares;
  void (*destroy)(void*, size_t);
  size_t count;
  Block* next_returned;

  std::byte* start() { return reinterpret_cast<std::byte*>(this); }
};

// A chunk is this record and then blocks and holes, end to end. Only the arena's thread touches the
// holes. Any thread may free a block, which takes no lock: it joins a list that the arena collects.
struct alignas(alignment) Arena::Chunk {
  using Block = Buffer::Block;

  Chunk(size_t bytes, Use use) : size(bytes), use(use) {
    detail::poison(start(), size);
    holes.add(start(), size);
  }

  std::byte* start() { return reinterpret_cast<std::byte*>(this + 1); }
  // What `returned` holds once the arena has gone.
  Block* closed() { return reinterpret_cast<Block*>(this); }

  ONNXCONV_READS_POISON Block* take(size_t block_size, size_t bytes) {
    static_assert(sizeof(Block) == alignment);
    auto* block = new (holes.take(block_size)) Block;
    reach = std::max(reach, static_cast<size_t>(block->start() - start()) + block_size);
    detail::unpoison(block, sizeof(Block) + bytes);
    *block = {block_size, this, 1, nullptr, 0, nullptr};
    detail::poison(block, sizeof(Block));
    return block;
  }

  ONNXCONV_READS_POISON void take_back(Block* block) {
    const size_t block_size = block->size;
    detail::poison(block, block_size);
    Block* first = returned.load(std::memory_order_acquire);
    while (first != closed()) {
      block->next_returned = first;
      if (returned.compare_exchange_weak(first, block, std::memory_order_acq_rel)) return;
    }
    if (surviving.load(std::memory_order_relaxed) != block_size) {
      discard(block->start(), block->start() + block_size);
    }
    if (surviving.fetch_sub(block_size, std::memory_order_acq_rel) == block_size) destroy();
  }

  ONNXCONV_READS_POISON void make_holes(Block* block) {
    while (block != nullptr) {
      Block* next_block = block->next_returned;
      resident = std::max(resident, static_cast<size_t>(block->start() - start()) + block->size);
      holes.add(block->start(), block->size);
      block = next_block;
    }
  }

  void collect() {
    if (returned.load(std::memory_order_relaxed) == nullptr) return;
    make_holes(returned.exchange(nullptr, std::memory_order_acquire));
  }

  void discard(std::byte* begin, std::byte* end) const {
    if (use != Use::borrowed) detail::discard_pages(begin, end);
  }

  void discard_holes_past(size_t offset) {
    holes.for_each([&](std::byte* hole, size_t bytes) {
      discard(std::max(hole + alignment, start() + offset), hole + bytes);
    });
  }

  // The arena leaves. Blocks that survive it keep their own pages, and the last ends the chunk.
  void close() {
    make_holes(returned.exchange(closed(), std::memory_order_acq_rel));
    size_t used = size;
    holes.for_each([&](std::byte*, size_t bytes) { used -= bytes; });
    if (used > 0) discard_holes_past(0);
    if (surviving.fetch_add(used, std::memory_order_acq_rel) + used == 0) destroy();
  }

  void destroy() {
    detail::unpoison(start(), size);
#if !defined(ONNXCONV_BARE)
    if (use != Use::borrowed) ::operator delete(this, std::align_val_t{alignment});
#endif
  }

  std::atomic<Block*> returned = nullptr;
  detail::Holes holes;
  Chunk* next = nullptr;
  // How far blocks have reached.
  size_t reach = 0;     // since the last review
  size_t recent = 0;    // in the current run of small calls
  size_t resident = 0;  // on pages that were not given back
  size_t reserved = 0;  // in `reserve`
  const size_t size;
  const Use use;
  std::atomic<size_t> surviving = 0;  // the bytes of the blocks that outlive the arena
};

ONNXCONV_SHARED Arena::Arena(std::span<std::byte> memory) : use_(Use::borrowed) {
  void* start = memory.data();
  size_t size = memory.size();
  if (std::align(alignment, sizeof(Chunk) + sizeof(Buffer::Block), start, size) == nullptr) {
    fail("the context's buffer of ", static_cast<int64_t>(memory.size()), " bytes is too small");
  }
  first_ = new (start) Chunk(size / alignment * alignment - sizeof(Chunk), use_);
}

ONNXCONV_SHARED Arena::~Arena() {
  while (first_ != nullptr) {
    std::exchange(first_, first_->next)->close();
  }
}

ONNXCONV_SHARED Buffer Arena::allocate(uint64_t bytes) {
  if (bytes > SIZE_MAX / 4)
    fail("a tensor of ", static_cast<int64_t>(bytes), " bytes is too large");
  const size_t size =
      sizeof(Buffer::Block) + (static_cast<size_t>(bytes) + alignment - 1) / alignment * alignment;
  Chunk* chunk = first_;
  for (; chunk != nullptr; chunk = chunk->next) {
    chunk->collect();
    if (chunk->holes.largest() >= size) break;
  }
  if (chunk == nullptr) chunk = add_chunk(size);
  return Buffer(chunk->take(size, static_cast<size_t>(bytes)));
}

[[gnu::noinline]] ONNXCONV_SHARED Arena::Chunk* Arena::add_chunk(size_t block_size) {
  size_t total = 0;
  Chunk** link = &first_;
  for (; *link != nullptr; link = &(*link)->next) {
    total += (*link)->size;
  }
#if !defined(ONNXCONV_BARE)
  if (use_ != Use::borrowed) {
    // Pages that are never touched cost nothing, and few large chunks fragment less than many
    // small. But the first may be tiny, so that a tiny model need not copy its outputs out of it.
    const size_t least_spare = total == 0 || use_ != Use::scratch ? tiny_chunk / 2 : 64U << 10;
    constexpr size_t most_spare = size_t{sizeof(size_t) < 8 ? 16 : 256} << 20;
    const size_t room =
        block_size + std::clamp(std::max(3 * block_size, total), least_spare, most_spare);
    void* memory = ::operator new(sizeof(Chunk) + room, std::align_val_t{alignment});
    is_large_ = total + room > detail::Retention::negligible;
    return *link = new (memory) Chunk(room, use_);
  }
#endif
  fail("the context's buffer is too small: its ", static_cast<int64_t>(total),
       " bytes have no room for ", static_cast<int64_t>(block_size), " more");
}

ONNXCONV_SHARED ONNXCONV_READS_POISON void Arena::reserve(size_t bytes) {
  const Buffer buffer = allocate(bytes);
  std::memset(buffer.data(), 0, bytes);
  Chunk& chunk = *buffer.block_->chunk;
  const auto offset = static_cast<size_t>(buffer.block_->start() - chunk.start());
  chunk.reserved = std::max(chunk.reserved, offset + buffer.block_->size);
}

ONNXCONV_SHARED size_t Arena::peak() const {
  size_t bytes = 0;
  for (const Chunk* chunk = first_; chunk != nullptr; chunk = chunk->next) {
    // With room to align the chunk, wherever a caller's buffer starts.
    bytes += alignment + sizeof(Chunk) + std::max(chunk->resident, chunk->reach);
  }
  return std::max(bytes, earlier_peak_);
}

ONNXCONV_SHARED void Arena::review() {
  size_t used = 0;
  size_t held = 0;
  for (Chunk* chunk = first_; chunk != nullptr; chunk = chunk->next) {
    chunk->collect();
    const size_t reach = std::max(std::exchange(chunk->reach, 0), chunk->reserved);
    chunk->recent = std::max(chunk->recent, reach);
    chunk->resident = std::max(chunk->resident, reach);
    used += reach;
    held += chunk->resident;
  }
  using Verdict = detail::Retention::Verdict;
  const Verdict verdict = retention_.judge(held, used);
  if (verdict == Verdict::wait) return;
  if (verdict == Verdict::give_back) keep_only_recent();
  for (Chunk* chunk = first_; chunk != nullptr; chunk = chunk->next) {
    chunk->recent = 0;
  }
}

ONNXCONV_SHARED void Arena::trim() {
  if (use_ == Use::borrowed) return;
  for (Chunk* chunk = first_; chunk != nullptr; chunk = chunk->next) {
    chunk->collect();
    chunk->recent = chunk->reserved = 0;
  }
  keep_only_recent();
}

ONNXCONV_SHARED void Arena::keep_only_recent() {
  earlier_peak_ = peak();
  for (Chunk** link = &first_; *link != nullptr;) {
    Chunk* chunk = *link;
    // Also if the chunk then goes, since the heap may keep what it is given.
    chunk->discard_holes_past(chunk->recent);
    chunk->resident = chunk->recent;
    chunk->reach = 0;
    if (chunk->recent == 0 && chunk->holes.largest() == chunk->size) {
      *link = chunk->next;
      chunk->destroy();
    } else {
      link = &chunk->next;
    }
  }
}

ONNXCONV_SHARED detail::Retention::Verdict detail::Retention::judge(size_t held, size_t used) {
  const auto far_exceeds = [](size_t more, size_t less) {
    return more / 2 > less + negligible / 2;
  };
  if (calls_since_giving_ >= 0) {
    const bool recurs = far_exceeds(used, kept_);
    if (recurs || ++calls_since_giving_ > most_patience) {
      const int gap = patience_ + calls_since_giving_;
      patience_ = recurs ? std::min(2 * gap, most_patience) : least_patience;
      calls_since_giving_ = -1;
    }
  }
  const bool is_small = far_exceeds(held, used);
  most_used_ = std::max(most_used_, used);
  if (is_small && ++small_calls_ < patience_) return Verdict::wait;
  if (is_small) {
    kept_ = most_used_;
    calls_since_giving_ = 0;
  }
  small_calls_ = 0;
  most_used_ = 0;
  return is_small ? Verdict::give_back : Verdict::needed;
}

ONNXCONV_SHARED ONNXCONV_READS_POISON bool Buffer::unique() const {
  return block_ != nullptr && __atomic_load_n(&block_->shares, __ATOMIC_ACQUIRE) == 1;
}

ONNXCONV_SHARED ONNXCONV_READS_POISON size_t Buffer::capacity() const {
  return block_ != nullptr ? block_->size - sizeof(Block) : 0;
}

ONNXCONV_SHARED bool Buffer::claim(const void* start, uint64_t bytes) const {
  if (!unique()) return false;
  auto* const first = static_cast<std::byte*>(data());
  const auto offset = static_cast<size_t>(static_cast<const std::byte*>(start) - first);
  if (bytes > capacity() - offset) return false;
  detail::unpoison(first + offset, static_cast<size_t>(bytes));
  return true;
}

ONNXCONV_SHARED ONNXCONV_READS_POISON bool Buffer::is_snug(size_t bytes) const {
  if (block_ == nullptr || capacity() > bytes + bytes / 8 + alignment) return false;
  const Arena::Chunk& chunk = *block_->chunk;
  return chunk.size <= tiny_chunk + 32 * uint64_t{bytes} || chunk.use != Arena::Use::scratch;
}

ONNXCONV_SHARED ONNXCONV_READS_POISON void Buffer::destroy_with(void (*destroy)(void*, size_t),
                                                                size_t count) {
  block_->destroy = destroy;
  block_->count = count;
}

ONNXCONV_SHARED ONNXCONV_READS_POISON void Buffer::retain(Block* block) noexcept {
  __atomic_fetch_add(&block->shares, 1, __ATOMIC_RELAXED);
}

ONNXCONV_SHARED ONNXCONV_READS_POISON void Buffer::release(Block* block) noexcept {
  // Nothing can add to an only share, which spares it the costly instruction.
  if (__atomic_load_n(&block->shares, __ATOMIC_ACQUIRE) != 1 &&
      __atomic_fetch_sub(&block->shares, 1, __ATOMIC_ACQ_REL) != 1) {
    return;
  }
  if (block->destroy != nullptr) block->destroy(block + 1, block->count);
  block->chunk->take_back(block);
}

}  // namespace onnxconv
