// A device's memory: blocks that are cut from a few large buffers, and used again.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "onnxconv/runtime/vulkan_driver.hpp"
#include "onnxconv/runtime/vulkan_tensor.hpp"

namespace onnxconv::vulkan {

/// The properties that memory must have, and those that it had better have too.
struct MemoryKind {
  VkMemoryPropertyFlags needed;
  VkMemoryPropertyFlags wanted;
  int64_t smallest_chunk;
};

inline constexpr VkMemoryPropertyFlags mappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
inline constexpr MemoryKind tensor_memory{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0, 4 << 20};
inline constexpr MemoryKind staging_memory{mappable, VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 1 << 20};
inline constexpr MemoryKind parameter_memory{mappable, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                                             1 << 18};

inline VkBuffer handle_of(const BufferRange& range) {
  return std::bit_cast<VkBuffer>(range.buffer);
}

/// One allocation, with a buffer over all of it. Its blocks keep it alive, and may end on any
/// thread.
class Chunk {
 public:
  /// Null if the device has not that much left.
  static std::shared_ptr<Chunk> make(const std::shared_ptr<Driver>& driver, const MemoryKind& kind,
                                     int64_t bytes) {
    if (static_cast<VkDeviceSize>(bytes) > driver->survey.largest_allocation) return nullptr;
    auto chunk = std::make_shared<Chunk>(driver, bytes);
    const bool has_memory =
        chunk->bind(kind.needed | kind.wanted) || (kind.wanted != 0 && chunk->bind(kind.needed));
    if (!has_memory) return nullptr;
    if ((kind.needed & mappable) != 0) chunk->map();
    return chunk;
  }

  Chunk(std::shared_ptr<Driver> driver, int64_t bytes)
      : size(bytes), driver_(std::move(driver)), holes_{{0, bytes}} {
    const VkBufferCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = static_cast<VkDeviceSize>(size),
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    const Api& api = driver_->api;
    buffer_ = {*driver_, api.CreateBuffer, info, api.DestroyBuffer, "make a buffer"};
  }
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;
  ~Chunk() {
    if (memory_ != VK_NULL_HANDLE) driver_->bytes -= size;
  }

  /// The offset of the first free range that fits, which it takes, or -1.
  int64_t take(int64_t bytes) {
    const std::lock_guard lock(mutex_);
    for (auto hole = holes_.begin(); hole != holes_.end(); ++hole) {
      const auto [begin, end] = *hole;
      if (end - begin < bytes) continue;
      holes_.erase(hole);
      if (end - begin > bytes) holes_.emplace(begin + bytes, end);
      return begin;
    }
    return -1;
  }

  void give_back(int64_t begin, int64_t end) {
    const std::lock_guard lock(mutex_);
    if (const auto next = holes_.find(end); next != holes_.end()) {
      end = next->second;
      holes_.erase(next);
    }
    const auto after = holes_.upper_bound(begin);
    const bool joins = after != holes_.begin() && std::prev(after)->second == begin;
    holes_[joins ? std::prev(after)->first : begin] = end;
  }

  uint64_t buffer() const { return std::bit_cast<uint64_t>(VkBuffer(buffer_)); }

  const int64_t size;
  std::byte* mapped = nullptr;
  /// For its pool: how far the blocks of this call have reached.
  int64_t used = 0;

 private:
  bool bind(VkMemoryPropertyFlags flags) {
    const Api& api = driver_->api;
    VkMemoryRequirements needs{};
    api.GetBufferMemoryRequirements(driver_->device, buffer_, &needs);
    const VkPhysicalDeviceMemoryProperties& all = driver_->survey.memory;
    for (uint32_t type = 0; type < all.memoryTypeCount; ++type) {
      const VkMemoryType& found = all.memoryTypes[type];
      if ((needs.memoryTypeBits >> type & 1) == 0 || (found.propertyFlags & flags) != flags ||
          needs.size > all.memoryHeaps[found.heapIndex].size) {
        continue;
      }
      const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                      type};
      VkDeviceMemory memory = VK_NULL_HANDLE;
      const VkResult result = api.AllocateMemory(driver_->device, &info, nullptr, &memory);
      if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY) return false;
      if (result == VK_SUCCESS) {
        memory_ = {driver_->device, memory, api.FreeMemory};
        ++driver_->allocations;
        driver_->bytes += size;
      }
      driver_->check(result, "hold a tensor");
      driver_->check(api.BindBufferMemory(driver_->device, buffer_, memory_, 0), "bind a buffer");
      return true;
    }
    return false;
  }

  void map() {
    void* start = nullptr;
    driver_->check(driver_->api.MapMemory(driver_->device, memory_, 0, VK_WHOLE_SIZE, 0, &start),
                   "map its memory");
    mapped = static_cast<std::byte*>(start);
  }

  std::shared_ptr<Driver> driver_;
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> buffer_;
  std::mutex mutex_;
  /// Where each free range begins and ends.
  std::map<int64_t, int64_t> holes_;
};

/// Hands out the first free block that fits, so a repeated call needs no new chunk. It serves one
/// list of commands, whose barriers let a block be used again before any of them has run.
class Pool {
 public:
  Pool(std::shared_ptr<Driver> driver, const MemoryKind& kind)
      : driver_(std::move(driver)), kind_(kind) {}

  detail::Block allocate(int64_t bytes) {
    bytes = ceil_div(bytes, alignment) * alignment;
    for (const std::shared_ptr<Chunk>& chunk : chunks_) {
      if (const int64_t offset = chunk->take(bytes); offset >= 0) return cut(chunk, offset, bytes);
    }
    const std::shared_ptr<Chunk>& chunk = add_chunk(bytes);
    return cut(chunk, chunk->take(bytes), bytes);
  }

  /// Whether a block lies in one of its chunks.
  bool has(const detail::Block& block) const {
    return std::any_of(chunks_.begin(), chunks_.end(),
                       [&](const auto& chunk) { return chunk.get() == block.chunk; });
  }

  /// Between calls: frees the chunks that larger ones have replaced, or all after a run of calls
  /// that each needed far less than it holds.
  void count_call() {
    constexpr int patience = 64;
    if (std::exchange(has_grown_, false)) {
      std::erase_if(chunks_,
                    [](const auto& each) { return each.use_count() == 1 && each->used == 0; });
    }
    int64_t used = 0;
    for (const std::shared_ptr<Chunk>& chunk : chunks_) {
      used += std::exchange(chunk->used, 0);
    }
    // Chunks that were made for this very call never waste so much.
    const bool was_small = held() > 3 * used + 2 * kind_.smallest_chunk;
    small_calls_ = was_small ? small_calls_ + 1 : 0;
    if (small_calls_ > patience) trim();
  }

  /// Frees the chunks that no block uses. No command may be waiting.
  void trim() {
    std::erase_if(chunks_, [](const auto& chunk) { return chunk.use_count() == 1; });
    small_calls_ = 0;
  }

 private:
  int64_t held() const {
    int64_t bytes = 0;
    for (const std::shared_ptr<Chunk>& chunk : chunks_) {
      bytes += chunk->size;
    }
    return bytes;
  }

  detail::Block cut(const std::shared_ptr<Chunk>& chunk, int64_t offset, int64_t bytes) const {
    chunk->used = std::max(chunk->used, offset + bytes);
    const auto give_back = [chunk, offset, bytes](void*) {
      chunk->give_back(offset, offset + bytes);
    };
    return {.range = {chunk->buffer(), offset, bytes},
            .driver = driver_.get(),
            .chunk = chunk.get(),
            .mapped = chunk->mapped != nullptr ? chunk->mapped + offset : nullptr,
            .lease = std::shared_ptr<void>(chunk.get(), give_back)};
  }

  const std::shared_ptr<Chunk>& add_chunk(int64_t bytes) {
    constexpr int64_t largest_spare = 256 << 20;
    const int64_t roomy =
        std::clamp(held() / 4 / alignment * alignment, kind_.smallest_chunk, largest_spare);
    std::shared_ptr<Chunk> chunk = roomy > bytes ? Chunk::make(driver_, kind_, roomy) : nullptr;
    if (chunk == nullptr) chunk = Chunk::make(driver_, kind_, bytes);
    if (chunk == nullptr) {
      driver_->fail_here("has too little memory for ", ceil_div(bytes, 1 << 20),
                         " MB more, beside the ", driver_->bytes >> 20,
                         " MB that models and contexts hold");
    }
    has_grown_ = true;
    return chunks_.emplace_back(std::move(chunk));
  }

  std::shared_ptr<Driver> driver_;
  MemoryKind kind_;
  std::vector<std::shared_ptr<Chunk>> chunks_;
  bool has_grown_ = false;
  int small_calls_ = 0;
};

}  // namespace onnxconv::vulkan
