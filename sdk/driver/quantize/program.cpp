#include "sdk/driver/quantize/program.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "sdk/driver/runner/execution.hpp"

namespace onnxconv::driver::quantize {

Program::Program(const std::filesystem::path& file, Workshop& workshop)
    : folder_(workshop.settings.scratch) {
  const Settings& settings = workshop.settings;
  const core::Options options =
      file == settings.model ? settings.options : settings.options.quiet();
  model_ = convert_to_run(file, options, workshop.registry, folder_.path() / "weights");
}

void Program::build(Workshop& workshop) {
  built_ = workshop.builder.build({&model_})[0];
  if (!built_.failure.empty()) throw core::ModelError(built_.failure);
}

void Program::run(size_t count, const std::function<Data(size_t)>& inputs,
                  const std::function<void(size_t, const harness::Reply&)>& take) const {
  execute_each(
      model_, built_, count, [&](size_t i) { return harness::Request{model_.weights, inputs(i)}; },
      [&](size_t i, const Answer& answer) {
        if (answer.crashed) throw core::ModelError(answer.reply.failure);
        take(i, answer.reply);
      });
}

double Program::milliseconds(const Data& inputs, int threads) const {
  constexpr int runs = 15;
  const harness::Reply reply =
      execute(model_, built_, {{model_.weights, inputs, threads, runs}}, 0)[0].reply;
  if (!reply.failure.empty()) throw core::ModelError(reply.failure);
  return std::ranges::min(reply.milliseconds);
}

}  // namespace onnxconv::driver::quantize
