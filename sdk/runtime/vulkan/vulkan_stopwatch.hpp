// The time between marks, from the device's timestamps.
#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "onnxconv/runtime/vulkan_commands.hpp"

namespace onnxconv::vulkan {

class Stopwatch {
 public:
  using Clock = std::chrono::steady_clock;

  /// Both must outlive it.
  Stopwatch(Driver& driver, Commands& commands) : driver_(driver), commands_(commands) {}

  /// Starts the time of the next mark. Does nothing before there has been any.
  void restart() {
    if (pools_.empty()) return;
    since_ = Clock::now();
    commands_before_ = commands_.count();
    stamp();
  }

  void mark(std::function<void(double)> report) {
    const bool is_on_device = stamps_ > 0 && commands_.count() > commands_before_;
    const double seconds = std::chrono::duration<double>(Clock::now() - since_).count();
    laps_.push_back({std::move(report), is_on_device ? stamps_ : 0, seconds});
    if (pools_.empty()) add_pool();
    restart();
  }

  /// After the commands have run, from `submitted` on.
  void report(Clock::time_point submitted) {
    for (const Lap& lap : laps_) {
      lap.report(lap.end > 0 ? device_seconds(lap.end) : lap.host_seconds);
    }
    clear();
    since_ += Clock::now() - submitted;
  }

  void clear() {
    laps_.clear();
    stamps_ = 0;
  }

 private:
  static constexpr uint32_t pool_size = 1024;

  struct Lap {
    std::function<void(double)> report;
    /// The timestamp that ends it, or 0 if it ran on the host.
    uint32_t end;
    double host_seconds;
  };

  uint32_t valid_bits() const { return driver_.survey.families[driver_.family].timestampValidBits; }

  void add_pool() {
    if (valid_bits() == 0) driver_.fail_here("has no timestamps, which a profile needs");
    const VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = pool_size};
    const Api& api = driver_.api;
    pools_.emplace_back(driver_, api.CreateQueryPool, info, api.DestroyQueryPool, "keep time");
  }

  void stamp() {
    if (stamps_ / pool_size == pools_.size()) add_pool();
    VkQueryPool pool = pools_[stamps_ / pool_size];
    const uint32_t query = stamps_++ % pool_size;
    VkCommandBuffer buffer = commands_.open();
    commands_.barrier();
    driver_.api.CmdResetQueryPool(buffer, pool, query, 1);
    driver_.api.CmdWriteTimestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, query);
  }

  uint64_t ticks(uint32_t stamp) const {
    uint64_t value = 0;
    driver_.check(
        driver_.api.GetQueryPoolResults(driver_.device, pools_[stamp / pool_size],
                                        stamp % pool_size, 1, sizeof(value), &value, sizeof(value),
                                        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "read its timestamps");
    return value;
  }

  double device_seconds(uint32_t end) const {
    const uint64_t passed = (ticks(end) - ticks(end - 1)) & UINT64_MAX >> (64 - valid_bits());
    return static_cast<double>(passed) * driver_.survey.properties.limits.timestampPeriod * 1e-9;
  }

  Driver& driver_;
  Commands& commands_;
  std::vector<Owned<VkQueryPool>> pools_;
  uint32_t stamps_ = 0;
  std::vector<Lap> laps_;
  int64_t commands_before_ = 0;
  Clock::time_point since_ = Clock::now();
};

}  // namespace onnxconv::vulkan
