#include "sdk/driver/runner/execution.hpp"

#include <csignal>

#include "sdk/driver/data/arrays.hpp"
#include "sdk/driver/system/progress.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

void fill_in_types(std::vector<Datum>& outputs, const std::vector<core::Port>& ports) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    const core::Type& type = ports[i].type;
    outputs[i].container = type.container;
    for (size_t part = 0; part < outputs[i].arrays.size(); ++part) {
      outputs[i].arrays[part].element = type.key != 0 && part % 2 == 0 ? type.key : type.element;
    }
  }
}

Answer crash(const Finished& finished, int seconds) {
  return {{.failure = finished.signal == SIGALRM
                          ? fmt::format("the model did not finish within {} s", seconds)
                          : "the model's process died: " + finished.describe()},
          true};
}

}  // namespace

void execute_each(const Converted& model, const Built& built, size_t count,
                  const std::function<harness::Request(size_t)>& request,
                  const std::function<void(size_t, Answer)>& take, int seconds) {
  const core::ScratchFolder folder(model.weights.parent_path());
  const auto reply_file = [&](size_t i) { return folder.path() / fmt::format("reply_{}", i); };
  Words command{built.program, fmt::to_string(built.number), fmt::to_string(seconds)};
  for (size_t i = 0; i < count; ++i) {
    command.push_back(folder.path() / fmt::format("request_{}", i));
    harness::save(command.back(), request(i));
    command.push_back(reply_file(i));
  }
  const Finished finished = run_process(words_of("ONNXCONV_EMULATOR") + command);
  for (size_t i = 0; i < count; ++i) {
    // A process that dies at its very end, as it does for a sanitizer, fails its last request.
    if (!fs::exists(reply_file(i)) || (!finished.succeeded() && i + 1 == count)) {
      take(i, crash(finished, seconds));
      continue;
    }
    Answer answer{harness::load<harness::Reply>(reply_file(i))};
    fill_in_types(answer.reply.outputs, model.outputs);
    take(i, std::move(answer));
  }
}

std::vector<Answer> execute(const Converted& model, const Built& built,
                            const std::vector<harness::Request>& requests, int seconds) {
  std::vector<Answer> answers;
  execute_each(
      model, built, requests.size(), [&](size_t i) { return requests[i]; },
      [&](size_t, Answer answer) { answers.push_back(std::move(answer)); }, seconds);
  return answers;
}

harness::Reply build_and_execute(const Converted& model, const harness::Request& request,
                                 const core::Registry& registry, const BuildSettings& settings) {
  const Built built = Builder(registry, settings).build({&model})[0];
  if (!built.failure.empty()) throw core::ModelError(built.failure);
  const Progress progress("running");
  harness::Reply reply = std::move(execute(model, built, {request}, 0)[0].reply);
  if (!reply.failure.empty()) throw core::ModelError(reply.failure);
  return reply;
}

}  // namespace onnxconv::driver
