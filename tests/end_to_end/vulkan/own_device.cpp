#include "own_device.hpp"

#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <cstring>
#include <stdexcept>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#define VK(name) reinterpret_cast<PFN_vk##name>(dlsym(loader(), "vk" #name))

namespace {

void* loader() {
  static void* const library = dlopen("libvulkan.so.1", RTLD_NOW);
  return library;
}

void must(VkResult result) {
  if (result < 0) throw std::runtime_error("the test's own Vulkan call failed");
}

// With the features that docs/vulkan.md lists.
VkDevice make_device(VkPhysicalDevice physical) {
  VkPhysicalDeviceVulkan12Features v12{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .storageBuffer8BitAccess = VK_TRUE,
      .uniformBufferStandardLayout = VK_TRUE,
      .shaderSubgroupExtendedTypes = VK_TRUE};
  VkPhysicalDeviceVulkan11Features v11{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
      .pNext = &v12,
      .storageBuffer16BitAccess = VK_TRUE};
  const VkPhysicalDeviceFeatures features{.shaderInt64 = VK_TRUE};
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &v11,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .pEnabledFeatures = &features};
  VkDevice device = nullptr;
  must(VK(CreateDevice)(physical, &info, nullptr, &device));
  return device;
}

// The bytes lie 256 into it.
VkBuffer make_buffer(VkPhysicalDevice physical, VkDevice device, std::span<const std::byte> bytes) {
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = 256 + bytes.size(),
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT};
  VkBuffer buffer = nullptr;
  must(VK(CreateBuffer)(device, &info, nullptr, &buffer));
  VkMemoryRequirements needs{};
  VK(GetBufferMemoryRequirements)(device, buffer, &needs);
  VkPhysicalDeviceMemoryProperties types{};
  VK(GetPhysicalDeviceMemoryProperties)(physical, &types);
  VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size};
  while ((types.memoryTypes[allocation.memoryTypeIndex].propertyFlags &
          VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) {
    ++allocation.memoryTypeIndex;
  }
  VkDeviceMemory memory = nullptr;
  must(VK(AllocateMemory)(device, &allocation, nullptr, &memory));
  must(VK(BindBufferMemory)(device, buffer, memory, 0));
  void* mapped = nullptr;
  must(VK(MapMemory)(device, memory, 256, bytes.size(), 0, &mapped));
  std::memcpy(mapped, bytes.data(), bytes.size());
  return buffer;
}

}  // namespace

OwnDevice make_own_device(std::span<const int64_t> numbers) {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_2};
  const char* layer = "VK_LAYER_KHRONOS_validation";
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application,
                                  .enabledLayerCount = 1,
                                  .ppEnabledLayerNames = &layer};
  VkInstance instance = nullptr;
  must(VK(CreateInstance)(&info, nullptr, &instance));
  uint32_t count = 1;
  VkPhysicalDevice physical = nullptr;
  must(VK(EnumeratePhysicalDevices)(instance, &count, &physical));
  VkDevice device = make_device(physical);
  VkQueue queue = nullptr;
  VK(GetDeviceQueue)(device, 0, 0, &queue);
  VkBuffer buffer = make_buffer(physical, device, std::as_bytes(numbers));
  return {{instance, physical, device, queue, 0},
          {reinterpret_cast<uint64_t>(buffer), 256, static_cast<int64_t>(numbers.size_bytes())}};
}
