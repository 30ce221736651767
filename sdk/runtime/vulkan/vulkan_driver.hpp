// A VkDevice with its queue, and the errors that it can give.
#pragma once

#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>

#include "onnxconv/runtime/vulkan_instance.hpp"
#include "onnxconv/runtime/vulkan_survey.hpp"

namespace onnxconv::vulkan {

class Driver {
  Instance instance_;

 public:
  /// Opens the best device.
  Driver() : instance_(nullptr), survey(choose_device(api, instance_.handle)), is_own_(true) {
    family = survey.compute_family();
    create_device();
    instance_.api.load(device);
    api.GetDeviceQueue(device, family, 0, &queue_);
    // For each anew, since the loader unloads a driver with its last instance.
    std::atexit([] { is_ending = true; });
  }

  explicit Driver(const Device::Handles& given)
      : instance_(static_cast<VkInstance>(whole(given).instance)),
        survey(api, static_cast<VkPhysicalDevice>(given.physical_device)),
        device(static_cast<VkDevice>(given.device)),
        family(given.queue_family),
        queue_(static_cast<VkQueue>(given.queue)) {
    if (!survey.lack.empty()) fail_here("lacks ", std::string_view(survey.lack));
    if (family >= survey.families.size() ||
        (survey.families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0) {
      fail_here("has no queue family ", int64_t{family}, " that computes");
    }
    if (!given.has_cooperative_matrices) survey.limits.cooperative = {};
    instance_.api.load(device);
  }

  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver() {
    if (is_own_ && !is_ending) api.DestroyDevice(device, nullptr);
  }

  Device::Handles handles() const {
    return {instance_.handle, survey.handle, device, queue_, family, has_cooperative_matrices()};
  }

  template <class... Parts>
  [[noreturn]] void fail_here(Parts... parts) const {
    fail("the Vulkan device ", std::string_view(survey.name), " ", parts...);
  }

  /// Fails unless it is a success. `aim` is what the call was for: "make a fence".
  void check(VkResult result, const char* aim) {
    if (result == VK_ERROR_DEVICE_LOST) is_lost = true;
    if (is_lost) {
      fail_here(
          "was lost, as happens when its driver resets. Load the model anew, on a new Device");
    }
    if (result == VK_ERROR_OUT_OF_DEVICE_MEMORY || result == VK_ERROR_OUT_OF_HOST_MEMORY) {
      fail_here("has too little memory to ", aim);
    }
    if (result < 0) fail_here("could not ", aim, ": VkResult ", int64_t{result});
  }

  void check_validation() { instance_.check_validation(); }

  /// Runs the commands, and waits for them on `fence`.
  void run(VkCommandBuffer commands, VkFence fence) {
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &commands};
    {
      const std::lock_guard lock(queue_mutex_);
      check(api.QueueSubmit(queue_, 1, &info, fence), "start the commands");
    }
    ++submits;
    check(api.WaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX), "run the commands");
    check(api.ResetFences(device, 1, &fence), "reset a fence");
  }

  const Api& api = instance_.api;
  Survey survey;
  VkDevice device = nullptr;
  uint32_t family = 0;
  std::atomic<bool> is_lost = false;
  /// The members of Counts.
  std::atomic<int64_t> submits = 0, dispatches = 0, pipelines = 0, allocations = 0, bytes = 0;

 private:
  static Device::Handles whole(const Device::Handles& given) {
    if (!given.instance || !given.physical_device || !given.device || !given.queue) {
      fail("a Vulkan device needs its instance, its physical device, its handle and a queue");
    }
    return given;
  }

  bool has_cooperative_matrices() const { return survey.limits.cooperative.rows > 0; }

  void create_device() {
    Features features(has_cooperative_matrices());
    for (const auto& [wanted, name] : features.needed()) {
      *wanted = VK_TRUE;
    }
    for (VkBool32* wanted : features.cooperative()) {
      *wanted = has_cooperative_matrices();
    }
    const float priority = 0.5F;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueFamilyIndex = family,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                            .pNext = &features.all,
                            .queueCreateInfoCount = 1,
                            .pQueueCreateInfos = &queue,
                            .ppEnabledExtensionNames = cooperative_extensions.data()};
    if (has_cooperative_matrices()) info.enabledExtensionCount = cooperative_extensions.size();
    check(api.CreateDevice(survey.handle, &info, nullptr, &device), "start");
  }

  VkQueue queue_ = nullptr;
  std::mutex queue_mutex_;
  bool is_own_ = false;
};

/// An object of a device, which it destroys. The driver must outlive it.
template <class Handle>
class Owned {
 public:
  using Destroy = void(VKAPI_PTR*)(VkDevice, Handle, const VkAllocationCallbacks*);

  Owned() = default;
  Owned(VkDevice device, Handle handle, Destroy destroy)
      : device_(device), handle_(handle), destroy_(destroy) {}
  /// Calls `create` with `info`, and fails as Driver::check does.
  template <class Create, class Info>
  Owned(Driver& driver, Create create, const Info& info, Destroy destroy, const char* aim)
      : Owned(driver.device, VK_NULL_HANDLE, destroy) {
    Handle made = VK_NULL_HANDLE;
    const VkResult result = create(device_, &info, nullptr, &made);
    if (result == VK_SUCCESS) handle_ = made;
    driver.check(result, aim);
  }
  Owned(Owned&& other) noexcept { *this = std::move(other); }
  Owned& operator=(Owned&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  ~Owned() {
    if (handle_ != VK_NULL_HANDLE && !is_ending) destroy_(device_, handle_, nullptr);
  }

  operator Handle() const { return handle_; }

 private:
  VkDevice device_ = nullptr;
  Handle handle_ = VK_NULL_HANDLE;
  Destroy destroy_ = nullptr;
};

}  // namespace onnxconv::vulkan
