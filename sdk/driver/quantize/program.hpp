// A model that is converted and built, and its calls.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "sdk/driver/quantize/quantize.hpp"
#include "sdk/driver/runner/builder.hpp"

namespace onnxconv::driver::quantize {

using Data = std::vector<Datum>;

/// What all the programs of one run share.
struct Workshop {
  const Settings& settings;
  const core::Registry& registry;
  Builder builder{registry, settings.build};

  /// Each has the weights and a sample's values in its memory.
  int workers() const { return std::min(settings.build.jobs, 4); }
};

class Program {
 public:
  /// Only the original may warn. Its weights lie in the scratch folder while it lives.
  Program(const std::filesystem::path& file, Workshop& workshop);

  const Converted& model() const { return model_; }
  void build(Workshop& workshop);

  /// Makes `count` calls in one process. A call that failed has a message, and no outputs.
  void run(size_t count, const std::function<Data(size_t)>& inputs,
           const std::function<void(size_t, const harness::Reply&)>& take) const;
  /// The quickest of a few calls.
  double milliseconds(const Data& inputs, int threads) const;

 private:
  core::ScratchFolder folder_;
  Converted model_;
  Built built_;
};

}  // namespace onnxconv::driver::quantize
