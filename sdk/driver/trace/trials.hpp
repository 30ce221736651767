// Runs a model, or a part of it, on the reference's values, and compares the values asked for.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "sdk/driver/data/comparison.hpp"
#include "sdk/driver/runner/builder.hpp"
#include "sdk/driver/trace/references.hpp"

namespace onnxconv::driver {

/// A model's file and how to convert it.
struct Subject {
  std::filesystem::path file;
  core::Options options;
};

struct Trial {
  /// What the code threw, or how it died.
  std::string failure{};
  /// Leaves out the values that depend on random numbers.
  std::map<std::string, Comparison> values{};

  bool is_wrong(const std::string& value) const;
  bool failed() const;
};

struct TrialSettings {
  const core::Registry& registry;
  Builder& builder;
  /// An error above this share of a tensor's largest value makes it wrong.
  double max_error;
  int threads;
  int seconds;
};

struct Computed {
  /// What the code threw, or how it died.
  std::string failure{};
  /// Leaves out the values that depend on random numbers.
  Values values{};
};

/// Runs our code. Throws if the subject does not convert or compile with these values as its
/// outputs.
Computed compute(const Subject& subject, const Names& values, const Values& inputs,
                 const TrialSettings& settings);

class Trials {
 public:
  Trials(const TrialSettings& settings, Values inputs, Reference reference);

  const TrialSettings& settings() const { return settings_; }

  /// Those of the values that the reference has.
  Names fetch(Names names);
  /// An input, or a value that was fetched.
  const Datum& known(const std::string& name) const { return known_.at(name); }

  /// Computes the values, which must have been fetched, and compares them.
  Trial run(const Subject& subject, const Names& values);

 private:
  const TrialSettings& settings_;
  Values known_;
  Reference reference_;
};

}  // namespace onnxconv::driver
