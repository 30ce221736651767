#include "apps/runner/verifier.hpp"

#include <algorithm>
#include <deque>

#include "apps/data/proto_files.hpp"
#include "apps/runner/execution.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::apps {
namespace {

namespace fs = std::filesystem;

// Makes what `work` throws the verdict.
void attempt(Verdict& verdict, const char* stage, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    verdict.stage = stage;
    verdict.message = error.what();
  }
}

void compare_outputs(const Converted& model, const std::vector<Datum>& outputs,
                     const fs::path& folder, const Tolerance& tolerance, Verdict& verdict) {
  if (fs::exists(data_file(folder, "output", outputs.size()))) {
    core::refuse("more outputs are expected than the model's {}", outputs.size());
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const core::Port& port = model.outputs[i];
    const Datum expected = read_datum(data_file(folder, "output", i), port.type);
    const Comparison comparison = compare(expected, outputs[i], tolerance);
    verdict.error = std::max(verdict.error, comparison.error);
    if (comparison.mismatch.empty()) continue;
    verdict.message += fmt::format("{}output {} ({}): {}", verdict.passed() ? "" : "\n", i,
                                   core::quote(port.name), comparison.mismatch);
    verdict.stage = "compare";
  }
}

class Case {
 public:
  Case(const fs::path& file, const fs::path& weights, const core::Registry& registry,
       const VerifySettings& settings)
      : settings_(settings) {
    verdict_.folder = file.parent_path();
    const fs::path normal = (verdict_.folder / "").lexically_normal();
    verdict_.name = normal.parent_path().filename();
    attempt(verdict_, "data", [&] {
      own_ = read_settings(verdict_.folder, {});
      data_sets_ = find_data_sets(file);
    });
    if (!verdict_.passed()) return;
    attempt(verdict_, "convert", [&] {
      model_ = convert_to_run(file, settings.options(own_.options), registry, weights);
    });
  }

  const CaseVerdict& verdict() const { return verdict_; }
  const Converted& model() const { return model_; }

  void run(const Built& built) {
    if (!built.failure.empty()) {
      verdict_.stage = "compile";
      verdict_.message = built.failure;
      return;
    }
    attempt(verdict_, "crash", [&] { run_data_sets(built); });
    for (const Verdict& data_set : verdict_.data_sets) {
      verdict_.error = std::max(verdict_.error, data_set.error);
      if (data_set.passed() || !verdict_.passed()) continue;
      verdict_.stage = data_set.stage;
      verdict_.message = data_set.name + ": " + data_set.message;
    }
  }

 private:
  void run_data_sets(const Built& built) {
    std::vector<harness::Request> requests;
    for (const fs::path& folder : data_sets_) {
      attempt(verdict_.data_sets.emplace_back(Verdict{folder.filename()}), "data", [&] {
        requests.push_back({model_.weights, read_inputs(model_, folder), settings_.threads});
      });
    }
    const std::vector<Answer> answers = execute(model_, built, requests, settings_.seconds);
    auto answer = answers.begin();
    for (size_t i = 0; i < data_sets_.size(); ++i) {
      if (verdict_.data_sets[i].passed()) judge(*answer++, data_sets_[i], verdict_.data_sets[i]);
    }
  }

  void judge(const Answer& answer, const fs::path& folder, Verdict& verdict) const {
    if (!answer.reply.failure.empty()) {
      verdict.stage = answer.crashed ? "crash" : "run";
      verdict.message = answer.reply.failure;
      return;
    }
    attempt(verdict, "data", [&] {
      Tolerance tolerance = read_settings(folder, own_).tolerance;
      if (settings_.max_error) tolerance.max_error = settings_.max_error;
      compare_outputs(model_, answer.reply.outputs, folder, tolerance, verdict);
    });
  }

  const VerifySettings& settings_;
  CaseSettings own_;
  std::vector<fs::path> data_sets_;
  Converted model_;
  CaseVerdict verdict_;
};

}  // namespace

void verify_cases(const std::vector<fs::path>& models, const core::Registry& registry,
                  const VerifySettings& settings,
                  const std::function<void(const CaseVerdict&)>& report) {
  // A round is long enough to keep the compilers busy, and its weights bound the room on disk.
  const size_t most_models = 192 * static_cast<size_t>(settings.build.jobs);
  constexpr uintmax_t most_bytes = 200'000'000;
  Builder builder(registry, settings.build);
  for (size_t next = 0; next < models.size();) {
    const core::ScratchFolder scratch(fs::temp_directory_path());
    std::deque<Case> cases;
    std::vector<Case*> runnable;
    std::vector<const Converted*> converted;
    for (uintmax_t bytes = 0;
         next < models.size() && runnable.size() < most_models && bytes < most_bytes; ++next) {
      const fs::path weights = scratch.path() / fmt::format("{}.safetensors", next);
      Case& added = cases.emplace_back(models[next], weights, registry, settings);
      if (!added.verdict().passed()) continue;
      runnable.push_back(&added);
      converted.push_back(&added.model());
      bytes += fs::file_size(weights);
    }
    const std::vector<Built> built = builder.build(converted);
    run_jobs(built.size(), settings.build.jobs, [&](size_t i) { runnable[i]->run(built[i]); });
    for (const Case& finished : cases) {
      report(finished.verdict());
    }
  }
}

}  // namespace onnxconv::apps
