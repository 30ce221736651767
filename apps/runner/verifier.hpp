// Takes many cases through conversion, compilation, execution and comparison.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "apps/runner/builder.hpp"
#include "apps/runner/cases.hpp"

namespace onnxconv::apps {

struct Verdict {
  std::string name{};
  /// Where it failed: "convert", "compile", "data", "run", "crash" or "compare". Empty if nowhere.
  std::string stage{};
  std::string message{};
  double error = 0;

  bool passed() const { return stage.empty(); }
};

/// It fails as its first data set that fails, or before it gets to any.
struct CaseVerdict : Verdict {
  std::filesystem::path folder{};
  std::vector<Verdict> data_sets{};
};

struct VerifySettings {
  BuildSettings build;
  /// Overrides the cases' own tolerances.
  std::optional<double> max_error;
  int threads = 1;
  int seconds = 0;
  /// The options for a case that has these of its own.
  std::function<core::Options(const std::vector<std::string>&)> options;
};

/// Reports on each model, in order, as the verdicts come in.
void verify_cases(const std::vector<std::filesystem::path>& models, const core::Registry& registry,
                  const VerifySettings& settings,
                  const std::function<void(const CaseVerdict&)>& report);

}  // namespace onnxconv::apps
