// Stands between a program and Vulkan's loader. It prints the costly calls, and plants the fault
// that the variable FAULT names.
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>

namespace {

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("FAULT");
  return fault != nullptr && fault == name;
}

PFN_vkGetDeviceProcAddr find_in_device;
PFN_vkAllocateMemory allocate_memory;
PFN_vkCmdPipelineBarrier pipeline_barrier;
PFN_vkCreateComputePipelines create_pipelines;
PFN_vkQueueSubmit queue_submit;
PFN_vkBindBufferMemory bind_memory;
PFN_vkMapMemory map_memory;
PFN_vkUpdateDescriptorSets update_sets;

std::map<VkBuffer, VkDeviceMemory> memory_of;
std::map<VkDeviceMemory, void*> start_of;

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* info,
                  const VkAllocationCallbacks* callbacks, VkDeviceMemory* memory) {
  std::puts("vkAllocateMemory");
  if (has_fault("memory")) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  return allocate_memory(device, info, callbacks, memory);
}

// The fault leaves out one barrier between two steps.
void barrier(VkCommandBuffer commands, VkPipelineStageFlags from, VkPipelineStageFlags to,
             VkDependencyFlags flags, uint32_t count, const VkMemoryBarrier* barriers, uint32_t,
             const VkBufferMemoryBarrier*, uint32_t, const VkImageMemoryBarrier*) {
  static int between_steps = 0;
  if (has_fault("barrier") && from == to && ++between_steps == 2) return;
  pipeline_barrier(commands, from, to, flags, count, barriers, 0, nullptr, 0, nullptr);
}

VkResult create(VkDevice device, VkPipelineCache cache, uint32_t count,
                const VkComputePipelineCreateInfo* infos, const VkAllocationCallbacks* callbacks,
                VkPipeline* pipelines) {
  std::puts("vkCreateComputePipelines");
  return create_pipelines(device, cache, count, infos, callbacks, pipelines);
}

VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo* infos, VkFence fence) {
  std::puts("vkQueueSubmit");
  if (has_fault("lost")) return VK_ERROR_DEVICE_LOST;
  return queue_submit(queue, count, infos, fence);
}

VkResult bind(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
  memory_of[buffer] = memory;
  return bind_memory(device, buffer, memory, offset);
}

VkResult map(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
             VkMemoryMapFlags flags, void** start) {
  const VkResult result = map_memory(device, memory, offset, size, flags, start);
  start_of[memory] = *start;
  return result;
}

// The fault asks the watch at the end of a shader for a number of turns that no loop can have.
void update(VkDevice device, uint32_t count, const VkWriteDescriptorSet* writes, uint32_t,
            const VkCopyDescriptorSet*) {
  if (has_fault("loop")) {
    const VkDescriptorBufferInfo& watch = *writes[count - 1].pBufferInfo;
    const int32_t turns = -1;
    std::memcpy(static_cast<char*>(start_of.at(memory_of.at(watch.buffer))) + watch.offset, &turns,
                sizeof(turns));
  }
  update_sets(device, count, writes, 0, nullptr);
}

template <class Function>
PFN_vkVoidFunction wrap(PFN_vkVoidFunction found, Function& kept, Function wrapper) {
  kept = reinterpret_cast<Function>(found);
  return reinterpret_cast<PFN_vkVoidFunction>(wrapper);
}

PFN_vkVoidFunction device_function(VkDevice device, const char* text) {
  const PFN_vkVoidFunction found = find_in_device(device, text);
  const std::string_view name = text;
  if (name == "vkAllocateMemory") return wrap(found, allocate_memory, &allocate);
  if (name == "vkCmdPipelineBarrier") return wrap(found, pipeline_barrier, &barrier);
  if (name == "vkCreateComputePipelines") return wrap(found, create_pipelines, &create);
  if (name == "vkBindBufferMemory") return wrap(found, bind_memory, &bind);
  if (name == "vkMapMemory") return wrap(found, map_memory, &map);
  if (name == "vkUpdateDescriptorSets") return wrap(found, update_sets, &update);
  return name == "vkQueueSubmit" ? wrap(found, queue_submit, &submit) : found;
}

}  // namespace

extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* name) {
  static const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen(LOADER, RTLD_NOW | RTLD_DEEPBIND), "vkGetInstanceProcAddr"));
  const PFN_vkVoidFunction found = find(instance, name);
  if (std::string_view(name) != "vkGetDeviceProcAddr") return found;
  return wrap(found, find_in_device, &device_function);
}
