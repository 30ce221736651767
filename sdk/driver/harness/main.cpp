// The program around generated models: PROGRAM MODEL_NUMBER SECONDS [REQUEST REPLY]...
#include <unistd.h>

#include <exception>
#include <string>
#include <vector>

#include "sdk/driver/harness/glue.hpp"
#include "sdk/driver/harness/timing.hpp"

namespace onnxconv::harness {

Shape shape_of(const Array& array) {
  Shape shape;
  shape.append(array.dims.begin(), array.dims.end());
  return shape;
}

Array& add_array(Datum& datum, const Shape& shape) {
  return datum.arrays.emplace_back(Array{.dims = {shape.begin(), shape.end()}});
}

Datum& Call::add_output() const { return reply->outputs.emplace_back(); }

namespace {

Reply answer(Forward forward, Context& ctx, const std::string& request_file) {
  Reply reply;
  try {
    const double baseline = memory_mb("VmRSS:");
    const auto request = load<Request>(request_file);
    if (request.timed_runs == 0 && request.threads == 1) {
      forward({ctx, request, &reply});
    } else if (request.timed_runs == 0) {
      Context threaded(static_cast<int>(request.threads));
      forward({threaded, request, &reply});
    } else {
      reply = time_calls(forward, request);
      reply.peak_memory_mb = memory_mb("VmHWM:") - baseline;
      if (reply.device.name.empty()) reply.buffer_bytes = measure_buffer(forward, request);
    }
  } catch (const std::exception& error) {
    reply = {.failure = error.what()};
  }
  return reply;
}

}  // namespace
}  // namespace onnxconv::harness

int main(int count, char** words) {
  namespace harness = onnxconv::harness;
  const std::vector<std::string> arguments(words + 1, words + count);
  const harness::Forward forward = harness::forwards[std::stoi(arguments.at(0))];
  alarm(static_cast<unsigned>(std::stoi(arguments.at(1))));
  // Requests share a context, so that later ones meet used memory, as they would in an application.
  onnxconv::Context ctx;
  for (size_t i = 2; i + 1 < arguments.size(); i += 2) {
    harness::save(arguments[i + 1], harness::answer(forward, ctx, arguments[i]));
  }
  alarm(0);  // Node would wait for it.
}
