#include "sdk/driver/trace/trials.hpp"

#include <algorithm>

#include "sdk/driver/runner/execution.hpp"
#include "sdk/driver/runner/isolation.hpp"
#include "sdk/driver/system/progress.hpp"

namespace onnxconv::driver {

namespace fs = std::filesystem;

bool Trial::is_wrong(const std::string& value) const {
  return values.contains(value) && !values.at(value).mismatch.empty();
}

bool Trial::failed() const {
  return !failure.empty() ||
         std::ranges::any_of(values, [&](const auto& entry) { return is_wrong(entry.first); });
}

Trials::Trials(const TrialSettings& settings, Values inputs, Reference reference)
    : settings_(settings), known_(std::move(inputs)), reference_(std::move(reference)) {}

Names Trials::fetch(Names names) {
  const auto is_missing = [&](const std::string& name) { return !known_.contains(name); };
  Names missing;
  std::ranges::copy_if(names, std::back_inserter(missing), is_missing);
  if (!missing.empty()) known_.merge(reference_(missing));
  std::erase_if(names, is_missing);
  return names;
}

Computed compute(const Subject& subject, const Names& values, const Values& inputs,
                 const TrialSettings& settings) {
  const core::ScratchFolder scratch(fs::temp_directory_path());
  core::Options options = subject.options;
  options.to = values;
  const auto convert = [&](size_t, const fs::path& weights) {
    return convert_to_run(subject.file, options, settings.registry, weights, "tracing");
  };
  const Attempt attempt = convert_apart(1, scratch.path(), settings.seconds, convert)[0];
  if (!attempt.failure.empty()) throw core::ModelError(attempt.failure);
  const Converted& model = attempt.model;
  const Built built = settings.builder.build({&model})[0];
  if (!built.failure.empty()) throw core::ModelError(built.failure);

  const Progress progress("tracing");
  harness::Request request{model.weights, {}, settings.threads};
  for (const core::Port& port : model.inputs) {
    request.inputs.push_back(inputs.at(port.name));
  }
  harness::Reply reply = std::move(execute(model, built, {request}, settings.seconds)[0].reply);
  Computed computed{reply.failure};
  for (size_t i = 0; i < reply.outputs.size(); ++i) {
    if (model.random_sources[i].empty()) computed.values[values[i]] = std::move(reply.outputs[i]);
  }
  return computed;
}

Trial Trials::run(const Subject& subject, const Names& values) {
  const Computed computed = compute(subject, values, known_, settings_);
  Trial trial{computed.failure};
  for (const auto& [name, datum] : computed.values) {
    trial.values[name] = compare(known(name), datum, {.max_error = settings_.max_error});
  }
  return trial;
}

}  // namespace onnxconv::driver
