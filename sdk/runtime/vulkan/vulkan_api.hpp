// Vulkan's functions, which come from the loader at run time. So a program starts without one.
#pragma once

#if !defined(VK_NO_PROTOTYPES)
#define VK_NO_PROTOTYPES
#endif
#include <vulkan/vulkan_core.h>

#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "onnxconv/runtime/error.hpp"

#if defined(_WIN32)
#include "onnxconv/runtime/windows.hpp"
#else
#include <dlfcn.h>
#endif

static_assert(VK_HEADER_VERSION_COMPLETE >= VK_MAKE_API_VERSION(0, 1, 3, 275),
              "the Vulkan headers must be of version 1.3.275 or later");

// Vulkan's structs have many fields that are meant to stay zero.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// clang-format off
#define ONNXCONV_VULKAN_INSTANCE_FUNCTIONS(F)                                                     \
  F(CreateDebugUtilsMessengerEXT) F(CreateDevice) F(DestroyDebugUtilsMessengerEXT)                \
  F(DestroyInstance) F(EnumerateDeviceExtensionProperties) F(EnumeratePhysicalDevices)            \
  F(GetDeviceProcAddr) F(GetPhysicalDeviceCooperativeMatrixPropertiesKHR)                         \
  F(GetPhysicalDeviceFeatures2) F(GetPhysicalDeviceMemoryProperties)                              \
  F(GetPhysicalDeviceProperties) F(GetPhysicalDeviceProperties2)                                  \
  F(GetPhysicalDeviceQueueFamilyProperties)
#define ONNXCONV_VULKAN_DEVICE_FUNCTIONS(F)                                                       \
  F(AllocateCommandBuffers) F(AllocateDescriptorSets) F(AllocateMemory) F(BeginCommandBuffer)     \
  F(BindBufferMemory) F(CmdBindDescriptorSets) F(CmdBindPipeline) F(CmdCopyBuffer)                \
  F(CmdDispatchBase) F(CmdFillBuffer) F(CmdPipelineBarrier) F(CmdResetQueryPool)                  \
  F(CmdWriteTimestamp) F(CreateBuffer) F(CreateCommandPool) F(CreateComputePipelines)             \
  F(CreateDescriptorPool) F(CreateDescriptorSetLayout) F(CreateFence) F(CreatePipelineCache)      \
  F(CreatePipelineLayout) F(CreateQueryPool) F(CreateShaderModule) F(DestroyBuffer)               \
  F(DestroyCommandPool) F(DestroyDescriptorPool) F(DestroyDescriptorSetLayout) F(DestroyDevice)   \
  F(DestroyFence) F(DestroyPipeline) F(DestroyPipelineCache) F(DestroyPipelineLayout)             \
  F(DestroyQueryPool) F(DestroyShaderModule) F(EndCommandBuffer) F(FreeMemory)                    \
  F(GetBufferMemoryRequirements) F(GetDeviceQueue) F(GetPipelineCacheData) F(GetQueryPoolResults) \
  F(MapMemory) F(MergePipelineCaches) F(QueueSubmit) F(ResetCommandPool) F(ResetDescriptorPool)   \
  F(ResetFences) F(UpdateDescriptorSets) F(WaitForFences)
// clang-format on

namespace onnxconv::vulkan {

/// Set once the program ends. A global that holds a model is destroyed after the globals of a
/// driver or a layer that were loaded later, so what is left then is left to the system.
inline std::atomic<bool> is_ending = false;

/// vkName as the member Name. That of an extension which is not enabled may be null.
struct Api {
#define ONNXCONV_DECLARE(name) PFN_vk##name name = nullptr;
  ONNXCONV_DECLARE(GetInstanceProcAddr)
  ONNXCONV_VULKAN_INSTANCE_FUNCTIONS(ONNXCONV_DECLARE)
  ONNXCONV_VULKAN_DEVICE_FUNCTIONS(ONNXCONV_DECLARE)
#undef ONNXCONV_DECLARE

  /// The loader then stays for the life of the process, since drivers leave handlers behind.
  Api() {
#if defined(_WIN32)
    const char* file = "vulkan-1.dll";
    const HMODULE loader = LoadLibraryExA(file, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    const auto find = GetProcAddress;
#else
    const char* file = "libvulkan.so.1";
    void* loader = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    const auto find = dlsym;
#endif
    if (loader != nullptr) {
      // Compilers warn of a direct cast from Windows' type of function.
      const auto found =
          reinterpret_cast<PFN_vkVoidFunction>(find(loader, "vkGetInstanceProcAddr"));
      GetInstanceProcAddr = reinterpret_cast<PFN_vkGetInstanceProcAddr>(found);
    }
    if (GetInstanceProcAddr == nullptr) {
      fail("there is no Vulkan driver: ", file, " does not load. Install the graphics driver");
    }
  }

  void load(VkInstance instance) {
#define ONNXCONV_LOAD(name) \
  name = reinterpret_cast<PFN_vk##name>(GetInstanceProcAddr(instance, "vk" #name));
    ONNXCONV_VULKAN_INSTANCE_FUNCTIONS(ONNXCONV_LOAD)
#undef ONNXCONV_LOAD
  }

  void load(VkDevice device) {
#define ONNXCONV_LOAD(name) \
  name = reinterpret_cast<PFN_vk##name>(GetDeviceProcAddr(device, "vk" #name));
    ONNXCONV_VULKAN_DEVICE_FUNCTIONS(ONNXCONV_LOAD)
#undef ONNXCONV_LOAD
  }
};

/// The list that `function(arguments..., &count, items)` gives. Each item starts as `blank`.
template <class Item, class Function, class... Arguments>
std::vector<Item> enumerate(const Item& blank, Function function, Arguments... arguments) {
  uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<Item> items(count, blank);
  function(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

/// The value of an environment variable, or nothing.
inline std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace onnxconv::vulkan
