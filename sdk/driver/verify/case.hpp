// One model on its way through `verify`.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sdk/driver/runner/execution.hpp"
#include "sdk/driver/runner/isolation.hpp"
#include "sdk/driver/trace/tracer.hpp"
#include "sdk/driver/verify/test_data.hpp"

namespace onnxconv::driver {

struct Verdict {
  std::string name{};
  /// Where it failed: "convert", "compile", "data", "reference", "run", "crash" or "compare".
  /// "random" if nothing failed, but an output cannot be compared. Empty if it passed.
  std::string stage{};
  std::string message{};
  double error = 0;

  bool passed() const { return stage.empty(); }
  bool failed() const { return !passed() && stage != "random"; }
};

/// It fails as its first data set that fails, or before it gets to any.
struct CaseVerdict : Verdict {
  std::filesystem::path folder{};
  std::vector<Verdict> data_sets{};
  /// What it was compared with and on which inputs, unless that is its test data.
  std::vector<std::string> notes{};
  /// As in core::Generated.
  size_t device_steps = 0;
  std::vector<std::string> fallbacks{};
};

struct VerifySettings {
  BuildSettings build;
  /// Overrides the cases' own tolerances.
  std::optional<double> max_error;
  int threads = 1;
  int seconds = 0;
  /// The options for a case that has these of its own.
  std::function<core::Options(const std::vector<std::string>&)> options;
  /// Each of these three takes the place of the test data.
  std::optional<uint64_t> seed;
  std::filesystem::path inputs;
  std::filesystem::path expected;
  std::filesystem::path repro;
};

/// Call its steps in order. None throws, but for `convert`.
class Case {
 public:
  Case(std::filesystem::path file, const core::Registry& registry, const VerifySettings& settings);

  const CaseVerdict& verdict() const { return verdict_; }
  const Converted& model() const { return model_; }

  Converted convert(const std::filesystem::path& weights, const std::string& task) const;
  /// Takes the conversion's result, and gets the expected outputs if there is no test data.
  void prepare(Attempt conversion);
  void run(const Built& built);
  /// If outputs differ from ONNX Runtime's, judges them again with its near ties broken as ours.
  void reconsider_ties(Builder& builder);
  /// Nothing, unless the code ran and failed.
  std::optional<Finding> trace_failure(Builder& builder) const;

 private:
  SourceGraph source_graph() const;
  Subject subject() const;
  TrialSettings trial_settings(Builder& builder, size_t data_set) const;
  void ask_onnxruntime();
  void read_expected();
  void run_data_sets(const Built& built);
  std::vector<Datum> inputs_of(size_t data_set) const;
  Tolerance tolerance_of(size_t data_set) const;
  void settle_verdict();
  void judge(const Answer& answer, size_t data_set);

  std::filesystem::path file_;
  const core::Registry& registry_;
  const VerifySettings& settings_;
  CaseSettings own_;
  /// If there is none, `inputs_` and `expected_` make the only data set.
  std::vector<std::filesystem::path> folders_;
  Values inputs_;
  Values expected_;
  /// Ours, if they differ from ONNX Runtime's.
  std::vector<Datum> disputed_;
  /// Whether ONNX Runtime took the inputs only once each of their open sizes was 1.
  bool is_degenerate_ = false;
  Converted model_;
  CaseVerdict verdict_;
};

}  // namespace onnxconv::driver
