// The measurements behind `onnxconv bench`.
#pragma once

#include <string_view>

#include "sdk/driver/harness/glue.hpp"

namespace onnxconv::harness {

/// Times the model's load and first call, and then as many warm calls as the request asks for.
Reply time_calls(Forward forward, const Request& request);

/// How much of a caller's buffer it takes to load the model and to call it, on one thread.
uint64_t measure_buffer(Forward forward, const Request& request);

/// A size from Linux's account of this process, such as "VmRSS:", or 0 if there is none.
double memory_mb(std::string_view field);

}  // namespace onnxconv::harness
