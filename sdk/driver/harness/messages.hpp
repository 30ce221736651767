// What the command and the program that it builds around a model tell each other, through files.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace onnxconv::harness {

/// A tensor. An element that is narrower than a byte takes a whole one.
struct Array {
  int32_t element = 0;
  std::vector<int64_t> dims{};
  std::string bytes{};
  std::vector<std::string> strings{};
};

/// An input or an output of a model.
struct Datum {
  /// OC_TENSOR, OC_SEQUENCE, OC_MAP or OC_MAP_SEQUENCE.
  int32_t container = 0;
  /// False for an empty optional.
  bool present = true;
  /// A map takes two: its keys, in ascending order, and its values.
  std::vector<Array> arrays{};
};

/// What a step of the model takes in one call of `forward`.
struct Step {
  std::string name{};
  std::string kind{};
  double milliseconds = 0;
  double flops = 0;
  double bytes = 0;
};

/// The most that one warm call of `forward` asks of a device.
struct DeviceUse {
  /// Empty for a model that runs on the CPU.
  std::string name{};
  bool is_software = false;
  int64_t subgroup = 0;
  int64_t workgroup = 0;
  int64_t submits = 0;
  int64_t dispatches = 0;
  int64_t pipelines = 0;
  int64_t allocations = 0;
  /// The memory that the device holds after it.
  int64_t bytes = 0;
};

struct Request {
  std::string weights{};
  std::vector<Datum> inputs{};
  int64_t threads = 1;
  /// How many calls to time, after warming up. With none, the reply holds the outputs instead.
  int64_t timed_runs = 0;
};

struct Reply {
  /// What the model threw, if anything.
  std::string failure{};
  /// Containers and element types are left for the command to fill in.
  std::vector<Datum> outputs{};
  std::vector<double> milliseconds{};
  double first_result_ms = 0;
  double peak_memory_mb = 0;
  /// The size of a context's buffer that holds the model and a call.
  uint64_t buffer_bytes = 0;
  std::vector<Step> steps{};
  DeviceUse device{};
};

/// For a Request or a Reply. Both throw if the file fails them.
template <class Message>
void save(const std::string& file, const Message& message);
template <class Message>
Message load(const std::string& file);

}  // namespace onnxconv::harness
