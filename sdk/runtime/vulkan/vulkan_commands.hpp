// One command buffer, with the barriers that its commands need, and their descriptors.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <vector>

#include "onnxconv/runtime/vulkan_memory.hpp"
#include "onnxconv/runtime/vulkan_pipelines.hpp"

namespace onnxconv::vulkan {

struct Access {
  BufferRange range;
  bool writes = false;

  bool conflicts_with(const Access& other) const {
    return (writes || other.writes) && range.buffer == other.range.buffer &&
           range.offset < other.range.offset + other.range.bytes &&
           other.range.offset < range.offset + range.bytes;
  }
};

class Commands {
 public:
  /// The driver must outlive it.
  explicit Commands(Driver& driver) : driver_(driver), api_(driver.api) {
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_TRANSIENT_BIT, driver.family};
    pool_ = {driver, api_.CreateCommandPool, pool, api_.DestroyCommandPool, "record commands"};
    const VkCommandBufferAllocateInfo buffer{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             nullptr, pool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    driver.check(api_.AllocateCommandBuffers(driver.device, &buffer, &buffer_), "record commands");
    const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    fence_ = {driver, api_.CreateFence, fence, api_.DestroyFence, "make a fence"};
  }

  bool is_open() const { return is_open_; }

  /// The buffer, ready for a command.
  VkCommandBuffer open() {
    if (is_open_) return buffer_;
    driver_.check(api_.ResetCommandPool(driver_.device, pool_, 0), "record commands");
    for (VkDescriptorPool pool : descriptor_pools_) {
      api_.ResetDescriptorPool(driver_.device, pool, 0);
    }
    sets_ = 0;
    const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                        VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    driver_.check(api_.BeginCommandBuffer(buffer_, &info), "record commands");
    is_open_ = true;
    // Earlier calls, and the caller's own commands, may have written what this one reads.
    barrier(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_MEMORY_WRITE_BIT, stages, reads | writes);
    return buffer_;
  }

  /// Has all that follows wait for all that came before.
  void barrier() { barrier(stages, writes, stages, reads | writes); }

  void fill(const BufferRange& range) {
    prepare(std::array{Access{range, true}});
    api_.CmdFillBuffer(buffer_, handle_of(range), range.offset, range.bytes, 0);
  }

  void copy(const BufferRange& from, const BufferRange& to) {
    prepare(std::array{Access{from}, Access{to, true}});
    const VkBufferCopy region{static_cast<VkDeviceSize>(from.offset),
                              static_cast<VkDeviceSize>(to.offset),
                              static_cast<VkDeviceSize>(from.bytes)};
    api_.CmdCopyBuffer(buffer_, handle_of(from), handle_of(to), 1, &region);
  }

  /// `bindings` starts with the parameters and ends with the LoopWatch, which nothing else uses.
  void dispatch(const Pipelines::Pipeline& pipeline, std::span<const Access> bindings,
                uint32_t groups) {
    const std::span tensors = bindings.subspan(1, bindings.size() - 2);
    prepare(tensors);
    VkDescriptorSet set = describe(pipeline.layout->set, bindings);
    api_.CmdBindPipeline(buffer_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
    api_.CmdBindDescriptorSets(buffer_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout->pipeline,
                               0, 1, &set, 0, nullptr);
    // As group_index() in vulkan_shader.glsl counts them.
    constexpr uint32_t row = 32768;
    const uint32_t rows = groups < 2 * row ? 0 : groups / row;
    const uint32_t rest = groups - rows * row;
    if (rows > 0) launch(0, row, rows);
    // The two touch other elements, which the validation layer cannot know.
    if (rows > 0 && rest > 0) barrier();
    if (rest > 0) launch(rows, rest, 1);
    if (rows > 0) accesses_.insert(accesses_.end(), tensors.begin(), tensors.end());
  }

  /// Submits the commands, and waits until the host can read what they wrote.
  void run() {
    barrier(stages, writes, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    is_open_ = false;
    driver_.check(api_.EndCommandBuffer(buffer_), "record commands");
    driver_.run(buffer_, fence_);
  }

  /// How many commands it has had.
  int64_t count() const { return count_; }

 private:
  static constexpr VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  static constexpr VkAccessFlags reads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;
  static constexpr VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  static constexpr uint32_t most_buffers = LoopWatch::binding;

  void barrier(VkPipelineStageFlags from, VkAccessFlags written, VkPipelineStageFlags to,
               VkAccessFlags used) {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, written, used};
    api_.CmdPipelineBarrier(buffer_, from, to, 0, 1, &memory, 0, nullptr, 0, nullptr);
    accesses_.clear();
  }

  // Commands that share no memory may run side by side.
  void prepare(std::span<const Access> wanted) {
    constexpr size_t most_to_search = 256;
    open();
    const auto conflicts = [&](const Access& earlier) {
      return std::any_of(wanted.begin(), wanted.end(),
                         [&](const Access& access) { return access.conflicts_with(earlier); });
    };
    if (accesses_.size() > most_to_search ||
        std::any_of(accesses_.begin(), accesses_.end(), conflicts)) {
      barrier();
    }
    accesses_.insert(accesses_.end(), wanted.begin(), wanted.end());
    ++count_;
  }

  void launch(uint32_t first_row, uint32_t columns, uint32_t rows) {
    api_.CmdDispatchBase(buffer_, 0, first_row, 0, columns, rows, 1);
    ++driver_.dispatches;
  }

  VkDescriptorSet new_set(VkDescriptorSetLayout layout) {
    constexpr uint32_t sets_in_pool = 128;
    if (sets_ / sets_in_pool == descriptor_pools_.size()) {
      const std::array sizes{
          VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, sets_in_pool},
          VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, sets_in_pool * most_buffers}};
      const VkDescriptorPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                            .maxSets = sets_in_pool,
                                            .poolSizeCount = sizes.size(),
                                            .pPoolSizes = sizes.data()};
      descriptor_pools_.emplace_back(driver_, api_.CreateDescriptorPool, info,
                                     api_.DestroyDescriptorPool, "bind tensors");
    }
    const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                           descriptor_pools_[sets_++ / sets_in_pool], 1, &layout};
    VkDescriptorSet set = VK_NULL_HANDLE;
    driver_.check(api_.AllocateDescriptorSets(driver_.device, &info, &set), "bind tensors");
    return set;
  }

  VkDescriptorSet describe(VkDescriptorSetLayout layout, std::span<const Access> bindings) {
    VkDescriptorSet set = new_set(layout);
    std::array<VkDescriptorBufferInfo, most_buffers + 1> buffers;
    std::array<VkWriteDescriptorSet, most_buffers + 1> updates;
    uint32_t i = 0;
    for (const Access& access : bindings) {
      buffers[i] = {handle_of(access.range), static_cast<VkDeviceSize>(access.range.offset),
                    static_cast<VkDeviceSize>(access.range.bytes)};
      updates[i] = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                    .dstSet = set,
                    .dstBinding = i + 1 < bindings.size() ? i : LoopWatch::binding,
                    .descriptorCount = 1,
                    .descriptorType = i == 0 ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                             : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                    .pBufferInfo = &buffers[i]};
      ++i;
    }
    api_.UpdateDescriptorSets(driver_.device, i, updates.data(), 0, nullptr);
    return set;
  }

  Driver& driver_;
  const Api& api_;
  std::vector<Owned<VkDescriptorPool>> descriptor_pools_;
  size_t sets_ = 0;
  Owned<VkCommandPool> pool_;
  VkCommandBuffer buffer_ = nullptr;
  Owned<VkFence> fence_;
  bool is_open_ = false;
  /// Since the last barrier.
  std::vector<Access> accesses_;
  int64_t count_ = 0;
};

}  // namespace onnxconv::vulkan
