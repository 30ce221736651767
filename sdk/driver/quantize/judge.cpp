#include "sdk/driver/quantize/judge.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/ir/printer.hpp"
#include "sdk/driver/system/process.hpp"
#include "sdk/driver/system/progress.hpp"

namespace onnxconv::driver::quantize {
namespace {

size_t bytes_of(const Data& data) {
  size_t bytes = 0;
  for (const Datum& datum : data) {
    for (const Array& array : datum.arrays) {
      bytes += array.bytes.size();
    }
  }
  return bytes;
}

}  // namespace

Judge::Judge(const Program& original, const Samples& samples, const Workshop& workshop)
    : samples_(samples),
      workshop_(workshop),
      size_(std::min(samples.size(), samples.held_out() + 128)) {
  const auto keep = [&](size_t i, const harness::Reply& reply) {
    if (!reply.failure.empty()) core::refuse("{}: {}", samples.name(i), reply.failure);
    for (size_t k = 0; k < reply.outputs.size(); ++k) {
      if (!holds_nan(reply.outputs[k])) continue;
      core::refuse("{}: the model's output {} holds a NaN: mend or remove this sample",
                   samples.name(i), core::quote(original.model().outputs[k].name));
    }
    harness::save(file(i), reply);
    if (i == 0) bytes_ = bytes_of(reply.outputs) + bytes_of(samples.read(0));
  };
  const auto call = [](size_t i) { return Call{i}; };
  // The first tells how many calls fit on the disk at once.
  run(original, 0, 1, call, keep, "");
  run(original, 1, size_, call, keep, "running the original");
}

std::filesystem::path Judge::file(size_t sample) const {
  return workshop_.settings.scratch / fmt::format("outputs_{}", sample);
}

void Judge::run(const Program& program, size_t first, size_t end,
                const std::function<Call(size_t)>& call, const Take& take,
                const std::string& task) const {
  constexpr size_t most_bytes = size_t{1} << 29;
  constexpr size_t most_calls = 64;
  const auto workers = static_cast<size_t>(workshop_.workers());
  const size_t share = std::min((end - first + workers - 1) / workers, most_calls);
  const size_t batch = std::clamp<size_t>(most_bytes / (bytes_ + 1), 1, share);
  Progress progress(task, end - first);
  run_jobs((end - first + batch - 1) / batch, workshop_.workers(), [&](size_t job) {
    const size_t start = first + job * batch;
    const size_t count = std::min(batch, end - start);
    const auto inputs = [&](size_t i) {
      const Call wanted = call(start + i);
      Data data = samples_.read(wanted.sample);
      data.insert(data.end(), wanted.more.begin(), wanted.more.end());
      return data;
    };
    program.run(count, inputs,
                [&](size_t i, const harness::Reply& reply) { take(start + i, reply); });
    progress.advance(count);
  });
}

std::vector<Distances> Judge::measure(const Program& trial, size_t count,
                                      const std::function<Call(size_t)>& call,
                                      const std::string& task) const {
  std::vector<Distances> results(count);
  const auto compare = [&](size_t i, const harness::Reply& reply) {
    results[i] =
        distances(reply.outputs, harness::load<harness::Reply>(file(call(i).sample)).outputs);
  };
  if (count > 0) run(trial, 0, count, call, compare, task);
  return results;
}

}  // namespace onnxconv::driver::quantize
