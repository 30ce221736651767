#include "sdk/driver/harness/timing.hpp"

#include <chrono>
#include <fstream>
#include <unordered_map>

#include "onnxconv/runtime/mapping.hpp"
#include "onnxconv/runtime/profile.hpp"

namespace onnxconv {
namespace {

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

struct Profile {
  Clock::time_point step_start;
  /// Each call's share in the averages.
  double weight = 0;
  std::vector<harness::Step> steps;
  std::unordered_map<const char*, size_t> positions;
};

Profile profile;

}  // namespace

// A device's runtime calls this for each step, once the call has finished.
void profile_timed_step(const char* name, const char* kind, double flops, double bytes,
                        double seconds) {
  if (profile.weight == 0) return;
  const auto [position, is_new] = profile.positions.try_emplace(name, profile.steps.size());
  if (is_new) profile.steps.push_back({name, kind});
  harness::Step& step = profile.steps[position->second];
  step.milliseconds += profile.weight * 1000 * seconds;
  step.flops += profile.weight * flops;
  step.bytes += profile.weight * bytes;
}

void profile_step(const char* name, const char* kind, double flops, double bytes) {
  profile_timed_step(name, kind, flops, bytes, milliseconds_since(profile.step_start) / 1000);
  profile.step_start = Clock::now();
}

namespace harness {

Reply time_calls(Forward forward, const Request& request) {
  Reply reply;
  const Clock::time_point launch = Clock::now();
  Context ctx(static_cast<int>(request.threads));
  Call call{ctx, request, nullptr};
  forward(call);
  reply.first_result_ms = milliseconds_since(launch);

  forward(call);
  call.device_use = &reply.device;
  profile.weight = 1 / static_cast<double>(request.timed_runs);
  for (int64_t run = 0; run < request.timed_runs; ++run) {
    const Clock::time_point start = profile.step_start = Clock::now();
    forward(call);
    reply.milliseconds.push_back(milliseconds_since(start));
  }
  reply.steps = profile.steps;
  return reply;
}

uint64_t measure_buffer(Forward forward, const Request& request) {
  profile.weight = 0;
  const Mapping file = map_weights(request.weights);
  const std::span weights(static_cast<const std::byte*>(file.start.get()), file.size);
  Context on_heap;
  forward({on_heap, request, nullptr, weights});
  // Blocks lie differently in one buffer than in the heap's chunks. Untouched pages cost nothing.
  const size_t size = 4 * on_heap.peak_memory();
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(size);  // NOLINT(*-c-arrays)
  Context in_buffer(std::span(memory.get(), size));
  forward({in_buffer, request, nullptr, weights});
  return in_buffer.peak_memory();
}

double memory_mb(std::string_view field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stod(line.substr(field.size())) / 1024;
  }
  return 0;
}

}  // namespace harness
}  // namespace onnxconv
