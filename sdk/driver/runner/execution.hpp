// Running a built model, in a process of its own.
#pragma once

#include <functional>
#include <vector>

#include "sdk/driver/harness/messages.hpp"
#include "sdk/driver/runner/builder.hpp"

namespace onnxconv::driver {

struct Answer {
  harness::Reply reply;
  /// Whether the process ended before it replied. The reply's failure says how.
  bool crashed = false;
};

/// Has one process answer the requests in turn, within `seconds` unless that is 0.
std::vector<Answer> execute(const Converted& model, const Built& built,
                            const std::vector<harness::Request>& requests, int seconds);

/// The same, with only one request and one answer in memory at a time.
void execute_each(const Converted& model, const Built& built, size_t count,
                  const std::function<harness::Request(size_t)>& request,
                  const std::function<void(size_t, Answer)>& take, int seconds = 0);

/// Builds one model and has it answer one request. Throws what failed.
harness::Reply build_and_execute(const Converted& model, const harness::Request& request,
                                 const core::Registry& registry, const BuildSettings& settings);

}  // namespace onnxconv::driver
