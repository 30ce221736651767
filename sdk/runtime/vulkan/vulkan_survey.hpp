// What a physical device can do, and which of them serves best.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "onnxconv/runtime/vulkan_api.hpp"
#include "onnxconv/runtime/vulkan_device.hpp"

namespace onnxconv::vulkan {

inline constexpr std::array cooperative_extensions{VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME,
                                                   VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME};

/// The chain of structs in which features are asked for and enabled.
struct Features {
  explicit Features(bool with_cooperative) {
    if (with_cooperative) v12.pNext = &matrices;
  }
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;

  /// Those that the shaders need, with their names.
  auto needed() {
    return std::array{std::pair(&all.features.shaderInt64, "shaderInt64"),
                      std::pair(&v11.storageBuffer16BitAccess, "storageBuffer16BitAccess"),
                      std::pair(&v12.storageBuffer8BitAccess, "storageBuffer8BitAccess"),
                      std::pair(&v12.uniformBufferStandardLayout, "uniformBufferStandardLayout"),
                      std::pair(&v12.shaderSubgroupExtendedTypes, "shaderSubgroupExtendedTypes")};
  }
  auto cooperative() {
    return std::array{&matrices.cooperativeMatrix, &subgroups.computeFullSubgroups,
                      &v12.shaderFloat16, &v12.vulkanMemoryModel,
                      &v12.vulkanMemoryModelDeviceScope};
  }

  VkPhysicalDeviceSubgroupSizeControlFeatures subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, &subgroups};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
};

struct Survey {
  Survey(const Api& api, VkPhysicalDevice device) : handle(device) {
    api.GetPhysicalDeviceProperties(handle, &properties);
    name = properties.deviceName;
    if (properties.apiVersion < VK_API_VERSION_1_2) {
      lack = "Vulkan 1.2";
      return;
    }
    api.GetPhysicalDeviceMemoryProperties(handle, &memory);
    families =
        enumerate(VkQueueFamilyProperties{}, api.GetPhysicalDeviceQueueFamilyProperties, handle);
    if (compute_family() == families.size()) lack = "a queue that computes";
    read_properties(api);
    read_features(api);
  }

  uint32_t compute_family() const {
    const auto found = std::find_if(families.begin(), families.end(), [](const auto& family) {
      return (family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0;
    });
    return static_cast<uint32_t>(found - families.begin());
  }

  bool is_software() const { return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU; }

  /// Higher is better.
  int rank() const {
    constexpr std::array order{VK_PHYSICAL_DEVICE_TYPE_CPU, VK_PHYSICAL_DEVICE_TYPE_OTHER,
                               VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU,
                               VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
                               VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU};
    return static_cast<int>(std::find(order.begin(), order.end(), properties.deviceType) -
                            order.begin());
  }

  VkPhysicalDevice handle;
  std::string name;
  /// Something that the shaders need and it has not, if there is any.
  std::string lack;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  std::vector<VkQueueFamilyProperties> families;
  Limits limits;
  VkDeviceSize largest_allocation = 0;

 private:
  static int choose_workgroup(uint32_t largest) {
    const auto best = static_cast<int>(std::bit_floor(std::min(largest, 256U)));
    const std::string_view text = setting("ONNXCONV_VULKAN_WORKGROUP");
    if (text.empty()) return best;
    for (int size = 16; size <= best; size *= 2) {
      if (text == std::to_string(size)) return size;
    }
    fail("ONNXCONV_VULKAN_WORKGROUP is ", text, ", but must be a power of two from 16 to ", best);
  }

  void read_properties(const Api& api) {
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it
    VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
    VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES,
                                           &v12};
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v11};
    api.GetPhysicalDeviceProperties2(handle, &all);
    if (!v12.shaderSignedZeroInfNanPreserveFloat32) lack = "shaderSignedZeroInfNanPreserveFloat32";
    if (!v12.shaderRoundingModeRTEFloat32) lack = "shaderRoundingModeRTEFloat32";
    if ((v11.subgroupSupportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT) == 0) {
      lack = "arithmetic in subgroups";
    }
    const VkPhysicalDeviceLimits& given = properties.limits;
    limits.workgroup = choose_workgroup(
        std::min(given.maxComputeWorkGroupInvocations, given.maxComputeWorkGroupSize[0]));
    limits.subgroup = static_cast<int>(v11.subgroupSize);
    limits.shared_bytes = given.maxComputeSharedMemorySize;
    limits.binding_bytes = given.maxStorageBufferRange;
    // The LoopWatch takes one.
    limits.bindings =
        static_cast<int>(std::min(given.maxPerStageDescriptorStorageBuffers - 1, 32U));
    largest_allocation = v11.maxMemoryAllocationSize;
  }

  void read_features(const Api& api) {
    const auto extensions =
        enumerate(VkExtensionProperties{}, api.EnumerateDeviceExtensionProperties, handle, nullptr);
    const auto count = std::count_if(extensions.begin(), extensions.end(), [](const auto& each) {
      return std::count(cooperative_extensions.begin(), cooperative_extensions.end(),
                        std::string_view(each.extensionName)) > 0;
    });
    Features features(count == std::ssize(cooperative_extensions) &&
                      setting("ONNXCONV_VULKAN_COOPERATIVE") != "0");
    api.GetPhysicalDeviceFeatures2(handle, &features.all);
    for (const auto& [has, feature] : features.needed()) {
      if (!*has) lack = feature;
    }
    for (const VkBool32* has : features.cooperative()) {
      if (!*has) return;
    }
    // Mesa's software driver offers its tiles of 8 by 8 with any subgroup, and then crashes.
    if (is_software() && limits.subgroup != 8) return;
    read_cooperative_tiles(api);
  }

  // The largest tile up to 16 by 16 by 16.
  void read_cooperative_tiles(const Api& api) {
    constexpr VkStructureType type = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver fills it
    const VkCooperativeMatrixPropertiesKHR blank{type};
    Limits::Cooperative& best = limits.cooperative;
    for (const auto& tile :
         enumerate(blank, api.GetPhysicalDeviceCooperativeMatrixPropertiesKHR, handle)) {
      const bool serves = tile.AType == VK_COMPONENT_TYPE_FLOAT16_KHR && tile.BType == tile.AType &&
                          tile.CType == VK_COMPONENT_TYPE_FLOAT32_KHR &&
                          tile.ResultType == tile.CType && tile.scope == VK_SCOPE_SUBGROUP_KHR &&
                          std::max({tile.MSize, tile.NSize, tile.KSize}) <= 16;
      const Limits::Cooperative found{static_cast<int>(tile.MSize), static_cast<int>(tile.NSize),
                                      static_cast<int>(tile.KSize)};
      if (serves &&
          found.rows * found.columns * found.depth > best.rows * best.columns * best.depth) {
        best = found;
      }
    }
  }
};

/// The best device whose name holds ONNXCONV_VULKAN_DEVICE.
inline Survey choose_device(const Api& api, VkInstance instance) {
  const std::string_view wanted = setting("ONNXCONV_VULKAN_DEVICE");
  std::vector<Survey> usable;
  std::string others;
  for (VkPhysicalDevice handle :
       enumerate(VkPhysicalDevice{}, api.EnumeratePhysicalDevices, instance)) {
    Survey survey(api, handle);
    if (survey.name.find(wanted) == std::string::npos) {
      others += ". " + survey.name + " does not match ONNXCONV_VULKAN_DEVICE";
    } else if (!survey.lack.empty()) {
      others += ". " + survey.name + " lacks " + survey.lack;
    } else {
      usable.push_back(std::move(survey));
    }
  }
  if (usable.empty() && others.empty()) {
    fail("there is no Vulkan driver for any card of this machine. Install the graphics driver");
  }
  if (usable.empty()) fail("no Vulkan device can run the model", std::string_view(others));
  return *std::max_element(usable.begin(), usable.end(),
                           [](const Survey& a, const Survey& b) { return a.rank() < b.rank(); });
}

}  // namespace onnxconv::vulkan
