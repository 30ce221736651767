// A Vulkan device, as the callers of a model see it. They need none of Vulkan's headers.
// Each generated folder has a copy of this file, which #pragma once would take for another.
#ifndef ONNXCONV_RUNTIME_VULKAN_DEVICE_HPP
#define ONNXCONV_RUNTIME_VULKAN_DEVICE_HPP

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace onnxconv::vulkan {

class Driver;
class Recorder;

/// What kernels choose their tiles from.
struct Limits {
  /// The invocations of a workgroup, unless a dispatch says otherwise: a power of two from 16 to
  /// 256. A kernel works with each of those.
  int workgroup = 0;
  /// The usual lanes of a subgroup. A driver may give a shader another number.
  int subgroup = 0;
  /// The shared memory of a workgroup, at least 16 KB.
  int64_t shared_bytes = 0;
  /// The largest tensor that a shader can bind, at least 128 MB, and how many it can.
  int64_t binding_bytes = 0;
  int bindings = 0;
  /// The tile in which a subgroup multiplies float16 into float32, or zeros if it cannot.
  struct Cooperative {
    int rows = 0;
    int columns = 0;
    int depth = 0;
  } cooperative;
};

/// What a device has been asked for so far.
struct Counts {
  int64_t submits = 0;
  int64_t dispatches = 0;
  int64_t pipelines = 0;
  /// Calls of vkAllocateMemory, and the bytes that are held now.
  int64_t allocations = 0;
  int64_t bytes = 0;
};

/// A device with one queue, its pipelines, and the memory of past calls. Copies share them, on any
/// thread.
class Device {
 public:
  /// A caller's own Vulkan objects, which must outlive every model, context and tensor made with
  /// them. Nothing else may use the queue during a call.
  struct Handles {
    /// The VkInstance, VkPhysicalDevice, VkDevice and VkQueue.
    void* instance = nullptr;
    void* physical_device = nullptr;
    void* device = nullptr;
    void* queue = nullptr;
    uint32_t queue_family = 0;
    /// Whether the device was made with what cooperative matrices need.
    bool has_cooperative_matrices = false;
  };

  /// A discrete card if one serves, or else the best of the rest. While it is in use, each call
  /// gives the same one. Fails if there is no driver, or no device with what the shaders need.
  static Device preferred();
  explicit Device(const Handles& handles);

  const std::string& name() const;
  /// Whether the processor only imitates it.
  bool is_software() const;
  Handles handles() const;
  const Limits& limits() const;
  Counts counts() const;

  /// The compiled pipelines, to be given to `load_pipeline_cache` by a later run of the program.
  std::vector<std::byte> pipeline_cache() const;
  /// Ignores bytes that are damaged, or that another device or driver gave.
  void load_pipeline_cache(std::span<const std::byte> bytes) const;

  /// Gives back the memory that it keeps for calls with tensors of the host.
  void trim() const;

  bool operator==(const Device& other) const;

 private:
  friend class Context;
  friend class Call;
  struct Shared;

  explicit Device(std::shared_ptr<Shared> shared) : shared_(std::move(shared)) {}
  std::shared_ptr<Recorder> new_recorder() const;
  /// One that has been used before, if one is idle. It comes back by itself.
  std::shared_ptr<Recorder> lend_recorder() const;

  std::shared_ptr<Shared> shared_;
};

}  // namespace onnxconv::vulkan

#endif
