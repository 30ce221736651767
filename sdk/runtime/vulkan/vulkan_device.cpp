#include "onnxconv/runtime/vulkan_device.hpp"

#include <mutex>

#include "onnxconv/runtime/vulkan_recorder.hpp"

namespace onnxconv::vulkan {

struct Device::Shared {
  explicit Shared(std::shared_ptr<Driver> opened)
      : driver(std::move(opened)), pipelines(std::make_shared<Pipelines>(driver)) {}

  std::shared_ptr<Driver> driver;
  std::shared_ptr<Pipelines> pipelines;
  std::mutex mutex;
  /// The last to come back is lent first, so that one thread keeps getting the same memory.
  std::vector<std::shared_ptr<Recorder>> idle;
};

ONNXCONV_SHARED Device Device::preferred() {
  static std::mutex mutex;
  // A tensor alone keeps its driver open, and must suit the next model.
  static std::weak_ptr<Driver> last_driver;
  static std::weak_ptr<Shared> last_shared;
  const std::lock_guard lock(mutex);
  std::shared_ptr<Driver> driver = last_driver.lock();
  if (driver == nullptr || driver->is_lost) last_driver = driver = std::make_shared<Driver>();
  std::shared_ptr<Shared> shared = last_shared.lock();
  if (shared == nullptr || shared->driver != driver) {
    last_shared = shared = std::make_shared<Shared>(driver);
  }
  return Device(std::move(shared));
}

ONNXCONV_SHARED Device::Device(const Handles& handles)
    : shared_(std::make_shared<Shared>(std::make_shared<Driver>(handles))) {}

ONNXCONV_SHARED const std::string& Device::name() const { return shared_->driver->survey.name; }

ONNXCONV_SHARED bool Device::is_software() const { return shared_->driver->survey.is_software(); }

ONNXCONV_SHARED Device::Handles Device::handles() const { return shared_->driver->handles(); }

ONNXCONV_SHARED const Limits& Device::limits() const { return shared_->driver->survey.limits; }

ONNXCONV_SHARED Counts Device::counts() const {
  const Driver& driver = *shared_->driver;
  return {driver.submits, driver.dispatches, driver.pipelines, driver.allocations, driver.bytes};
}

ONNXCONV_SHARED std::vector<std::byte> Device::pipeline_cache() const {
  return shared_->pipelines->save();
}

ONNXCONV_SHARED void Device::load_pipeline_cache(std::span<const std::byte> bytes) const {
  shared_->pipelines->load(bytes);
}

ONNXCONV_SHARED void Device::trim() const {
  const std::lock_guard lock(shared_->mutex);
  shared_->idle.clear();
}

ONNXCONV_SHARED bool Device::operator==(const Device& other) const {
  return shared_->driver == other.shared_->driver;
}

ONNXCONV_SHARED std::shared_ptr<Recorder> Device::new_recorder() const {
  return std::make_shared<Recorder>(shared_->driver, shared_->pipelines);
}

ONNXCONV_SHARED std::shared_ptr<Recorder> Device::lend_recorder() const {
  std::unique_lock lock(shared_->mutex);
  if (shared_->idle.empty()) shared_->idle.push_back(new_recorder());
  const std::shared_ptr<Recorder> recorder = std::move(shared_->idle.back());
  shared_->idle.pop_back();
  lock.unlock();
  const auto take_back = [shared = shared_, recorder](Recorder*) {
    const std::lock_guard relock(shared->mutex);
    shared->idle.push_back(recorder);
  };
  return {recorder.get(), take_back};
}

}  // namespace onnxconv::vulkan
