// The pipeline of each shader and its constants, which is made at its first dispatch.
#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "onnxconv/runtime/checksum.hpp"
#include "onnxconv/runtime/vulkan_dispatch.hpp"
#include "onnxconv/runtime/vulkan_driver.hpp"

namespace onnxconv::vulkan {

/// As vulkan_shader.glsl declares and explains it.
struct LoopWatch {
  static constexpr uint32_t binding = 2 * Bindings::capacity + 1;
  static constexpr uint32_t constant = 99;

  int32_t turns = 2;
  int32_t was_cut_short = 0;
};

class Pipelines {
 public:
  /// The parameters, a number of tensors, and a LoopWatch.
  struct Layout {
    Owned<VkDescriptorSetLayout> set;
    Owned<VkPipelineLayout> pipeline;
  };
  struct Pipeline {
    const Layout* layout;
    Owned<VkPipeline> handle;
  };

  explicit Pipelines(std::shared_ptr<Driver> driver)
      : driver_(std::move(driver)), cache_(make_cache({})) {}

  const Pipeline& find(const Dispatch& work) {
    Key key{.hash = work.shader.hash,
            .tensors = work.writes.views().size() + work.reads.views().size(),
            .has_full_subgroups = work.has_full_subgroups,
            .count = static_cast<uint32_t>(work.constants.size()) + 1};
    key.constants[0] = work.workgroup != 0 ? work.workgroup : driver_->survey.limits.workgroup;
    std::copy(work.constants.begin(), work.constants.end(), key.constants.begin() + 1);
    const std::lock_guard lock(mutex_);
    auto found = pipelines_.find(key);
    if (found == pipelines_.end()) found = pipelines_.emplace(key, make(key, work.shader)).first;
    return found->second;
  }

  /// The driver's bytes, and then their checksum. Drivers trust what they are given.
  std::vector<std::byte> save() {
    const std::lock_guard lock(mutex_);
    const auto read = [&](size_t& size, void* data) {
      driver_->check(driver_->api.GetPipelineCacheData(driver_->device, cache_, &size, data),
                     "read its pipelines");
    };
    size_t size = 0;
    read(size, nullptr);
    std::vector<std::byte> bytes(size);
    read(size, bytes.data());
    bytes.resize(size + sizeof(uint64_t));
    const uint64_t sum = seal(std::span(bytes).first(size));
    std::memcpy(&bytes[size], &sum, sizeof(sum));
    return bytes;
  }

  void load(std::span<const std::byte> bytes) {
    if (bytes.size() < sizeof(uint64_t)) return;
    const std::span data = bytes.first(bytes.size() - sizeof(uint64_t));
    const uint64_t sum = seal(data);
    if (std::memcmp(&bytes[data.size()], &sum, sizeof(sum)) != 0) return;
    const Owned<VkPipelineCache> loaded = make_cache(data);
    VkPipelineCache handle = loaded;
    const std::lock_guard lock(mutex_);
    driver_->check(driver_->api.MergePipelineCaches(driver_->device, cache_, 1, &handle),
                   "load pipelines");
  }

 private:
  struct Key {
    uint64_t hash;
    size_t tensors;
    bool has_full_subgroups;
    uint32_t count;
    std::array<int32_t, 2 * max_rank + 1> constants{};

    auto operator<=>(const Key&) const = default;
  };

  uint64_t seal(std::span<const std::byte> data) const {
    const VkPhysicalDeviceProperties& device = driver_->survey.properties;
    using onnxconv::detail::Checksum;
    return Checksum().finish(data) ^
           Checksum().finish(std::as_bytes(std::span(device.pipelineCacheUUID))) ^
           (uint64_t{device.deviceID} << 32 | device.driverVersion);
  }

  Owned<VkPipelineCache> make_cache(std::span<const std::byte> data) const {
    const VkPipelineCacheCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                         .initialDataSize = data.size(),
                                         .pInitialData = data.data()};
    const Api& api = driver_->api;
    return {*driver_, api.CreatePipelineCache, info, api.DestroyPipelineCache, "keep pipelines"};
  }

  const Layout& layout_for(size_t tensors) {
    if (const auto found = layouts_.find(tensors); found != layouts_.end()) return found->second;
    if (std::cmp_greater(tensors, driver_->survey.limits.bindings)) {
      driver_->fail_here("binds at most ", driver_->survey.limits.bindings, " tensors, not ",
                         static_cast<int64_t>(tensors));
    }
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (uint32_t i = 0; i <= tensors; ++i) {
      bindings.push_back(
          {i, i == 0 ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
           VK_SHADER_STAGE_COMPUTE_BIT});
    }
    bindings.push_back(
        {LoopWatch::binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});
    const Api& api = driver_->api;
    const VkDescriptorSetLayoutCreateInfo set_info{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = static_cast<uint32_t>(bindings.size()),
        .pBindings = bindings.data()};
    Layout layout;
    layout.set = {*driver_, api.CreateDescriptorSetLayout, set_info, api.DestroyDescriptorSetLayout,
                  "lay out a shader"};
    VkDescriptorSetLayout set = layout.set;
    const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .setLayoutCount = 1,
                                          .pSetLayouts = &set};
    layout.pipeline = {*driver_, api.CreatePipelineLayout, info, api.DestroyPipelineLayout,
                       "lay out a shader"};
    return layouts_.emplace(tensors, std::move(layout)).first->second;
  }

  Pipeline make(const Key& key, const Shader& shader) {
    const Api& api = driver_->api;
    const Layout& layout = layout_for(key.tensors);
    const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = shader.words.size_bytes(),
                                        .pCode = shader.words.data()};
    const Owned<VkShaderModule> module(*driver_, api.CreateShaderModule, code,
                                       api.DestroyShaderModule, "load a shader");
    std::vector<int32_t> values(key.constants.begin(), key.constants.begin() + key.count);
    values.push_back(driver_->survey.is_software() ? 1 : 0);
    std::vector<VkSpecializationMapEntry> entries;
    for (uint32_t i = 0; i <= key.count; ++i) {
      entries.push_back({i < key.count ? i : LoopWatch::constant, i * uint32_t{sizeof(int32_t)},
                         sizeof(int32_t)});
    }
    const VkSpecializationInfo constants{key.count + 1, entries.data(),
                                         values.size() * sizeof(int32_t), values.data()};
    VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main",
                  .pSpecializationInfo = &constants},
        .layout = layout.pipeline};
    if (key.has_full_subgroups) {
      info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    }
    const auto create = [&](VkDevice device, auto... rest) {
      return api.CreateComputePipelines(device, cache_, 1, rest...);
    };
    ++driver_->pipelines;
    return {&layout, {*driver_, create, info, api.DestroyPipeline, "compile a shader"}};
  }

  std::shared_ptr<Driver> driver_;
  std::mutex mutex_;
  Owned<VkPipelineCache> cache_;
  std::map<size_t, Layout> layouts_;
  std::map<Key, Pipeline> pipelines_;
};

}  // namespace onnxconv::vulkan
