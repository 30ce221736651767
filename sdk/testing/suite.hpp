// The runs of all the cases in a test program: collected first, and then verified together.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sdk/testing/subject.hpp"

namespace onnxconv::testing {

enum class Expectation { close, exact, reference, failure };

struct Run {
  std::vector<std::string> inputs{};
  Expectation expectation = Expectation::close;
  /// The outputs, or the cause of the failure.
  std::vector<std::string> expected{};
  /// Tells apart the random inputs of a model's runs.
  size_t number = 0;

  auto operator<=>(const Run&) const = default;
};

class Suite {
 public:
  /// For each run, what is wrong with it, or an empty string.
  using Problems = std::map<Run, std::string>;

  static Suite& instance();

  /// True until `verify` has been called.
  bool collecting() const { return collecting_; }
  void add(const Subject& subject, const Run& run) { subjects_[subject][run]; }

  /// Converts, compiles and runs all that was added.
  void verify();

  std::string problem(const Subject& subject, const Run& run) const;

 private:
  bool collecting_ = true;
  std::map<Subject, Problems> subjects_;
};

}  // namespace onnxconv::testing
