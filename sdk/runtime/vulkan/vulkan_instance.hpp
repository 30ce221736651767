// A VkInstance, with the validation layer if ONNXCONV_VULKAN_VALIDATE is 1.
#pragma once

#include <array>
#include <cstdio>
#include <mutex>
#include <string>
#include <utility>

#include "onnxconv/runtime/vulkan_api.hpp"

namespace onnxconv::vulkan {

class Instance {
 public:
  /// Makes one, unless it gets the caller's.
  explicit Instance(VkInstance borrowed) : handle(borrowed), is_own_(borrowed == nullptr) {
    const bool validates = is_own_ && setting("ONNXCONV_VULKAN_VALIDATE") == "1";
    if (is_own_) create(validates);
    api.load(handle);
    if (validates) api.CreateDebugUtilsMessengerEXT(handle, &listener_, nullptr, &messenger_);
  }
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  ~Instance() {
    if (is_ending) return;
    if (messenger_ != VK_NULL_HANDLE)
      api.DestroyDebugUtilsMessengerEXT(handle, messenger_, nullptr);
    if (is_own_) api.DestroyInstance(handle, nullptr);
    // No call is left that could fail for it.
    if (!complaint_.empty()) std::abort();
  }

  /// Fails if the layer has had anything to say since the last time.
  void check_validation() {
    std::unique_lock lock(mutex_);
    const std::string complaint = std::exchange(complaint_, {});
    lock.unlock();
    if (!complaint.empty()) fail("the validation layer reports ", std::string_view(complaint));
  }

  Api api;
  VkInstance handle;

 private:
  static VKAPI_ATTR VkBool32 VKAPI_CALL listen(VkDebugUtilsMessageSeverityFlagBitsEXT,
                                               VkDebugUtilsMessageTypeFlagsEXT,
                                               const VkDebugUtilsMessengerCallbackDataEXT* data,
                                               void* self) {
    Instance& instance = *static_cast<Instance*>(self);
    const std::string text =
        std::string(data->pMessageIdName != nullptr ? data->pMessageIdName : "") + ": " +
        data->pMessage;
    std::fprintf(stderr, "%s\n", text.c_str());
    const std::lock_guard lock(instance.mutex_);
    if (instance.complaint_.empty()) instance.complaint_ = text;
    return VK_FALSE;
  }

  void create(bool validates) {
    const char* layer = "VK_LAYER_KHRONOS_validation";
    const std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                VK_EXT_LAYER_SETTINGS_EXTENSION_NAME};
    const VkBool32 on = VK_TRUE;
    const auto turn_on = [&](const char* name) {
      return VkLayerSettingEXT{layer, name, VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &on};
    };
    const std::array checks{turn_on("validate_sync"), turn_on("syncval_shader_accesses_heuristic")};
    const VkLayerSettingsCreateInfoEXT settings{VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT,
                                                &listener_, checks.size(), checks.data()};
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .pEngineName = "onnxconv",
                                        .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                              .pApplicationInfo = &application};
    if (validates) {
      info.pNext = &settings;
      info.enabledLayerCount = 1;
      info.ppEnabledLayerNames = &layer;
      info.enabledExtensionCount = extensions.size();
      info.ppEnabledExtensionNames = extensions.data();
    }
    const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(
        api.GetInstanceProcAddr(nullptr, "vkCreateInstance"))(&info, nullptr, &handle);
    if (result == VK_ERROR_LAYER_NOT_PRESENT) {
      fail("ONNXCONV_VULKAN_VALIDATE is set, but Vulkan's validation layer is not installed");
    }
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) {
      fail("there is no Vulkan driver: the loader finds none. Install the graphics driver");
    }
    if (result != VK_SUCCESS) fail("the Vulkan driver does not start: VkResult ", int64_t{result});
  }

  bool is_own_;
  VkDebugUtilsMessengerCreateInfoEXT listener_{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = listen,
      .pUserData = this};
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
  std::mutex mutex_;
  std::string complaint_;
};

}  // namespace onnxconv::vulkan
