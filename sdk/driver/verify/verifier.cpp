#include "sdk/driver/verify/verifier.hpp"

#include <deque>

#include "sdk/driver/system/progress.hpp"

namespace onnxconv::driver {
namespace {

namespace fs = std::filesystem;

void run_cases(std::deque<Case>& cases, Builder& builder, int jobs) {
  std::vector<Case*> runnable;
  std::vector<const Converted*> models;
  for (Case& each : cases) {
    if (!each.verdict().passed()) continue;
    runnable.push_back(&each);
    models.push_back(&each.model());
  }
  const std::vector<Built> built = builder.build(models);
  Progress progress("running", built.size());
  run_jobs(built.size(), jobs, [&](size_t i) {
    runnable[i]->run(built[i]);
    progress.advance();
  });
}

}  // namespace

std::optional<Finding> verify_cases(const std::vector<fs::path>& files,
                                    const core::Registry& registry, const VerifySettings& settings,
                                    const std::function<void(const CaseVerdict&)>& report) {
  // A round is long enough to keep the compilers busy, and its weights bound the room on disk.
  const size_t most_models = 192 * static_cast<size_t>(settings.build.jobs);
  Builder builder(registry, settings.build);
  for (size_t next = 0; next < files.size();) {
    const core::ScratchFolder scratch(fs::temp_directory_path());
    const auto convert = [&](size_t i, const fs::path& weights) {
      const std::string task = files.size() == 1
                                   ? "converting"
                                   : fmt::format("converting {} of {}", next + i + 1, files.size());
      return Case(files[next + i], registry, settings).convert(weights, task);
    };
    std::deque<Case> cases;
    const size_t count = std::min(most_models, files.size() - next);
    for (Attempt& attempt : convert_apart(count, scratch.path(), settings.seconds, convert)) {
      cases.emplace_back(files[next++], registry, settings).prepare(std::move(attempt));
    }
    run_cases(cases, builder, settings.build.jobs);
    for (Case& finished : cases) {
      finished.reconsider_ties(builder);
      report(finished.verdict());
    }
    if (files.size() == 1) return cases[0].trace_failure(builder);
  }
  return std::nullopt;
}

}  // namespace onnxconv::driver
