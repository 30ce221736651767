// The original's outputs, and how far those of a trial are from them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sdk/driver/quantize/distance.hpp"
#include "sdk/driver/quantize/samples.hpp"

namespace onnxconv::driver::quantize {

class Judge {
 public:
  /// Runs the original on the samples that are held out, and on some of the others.
  Judge(const Program& original, const Samples& samples, const Workshop& workshop);

  /// It knows the outputs of so many of the first samples.
  size_t size() const { return size_; }
  /// Of one sample's inputs and outputs.
  size_t bytes_of_a_call() const { return bytes_; }

  struct Call {
    size_t sample;
    /// The inputs after the sample's.
    Data more = {};
  };
  std::vector<Distances> measure(const Program& trial, size_t count,
                                 const std::function<Call(size_t)>& call,
                                 const std::string& task) const;

 private:
  using Take = std::function<void(size_t, const harness::Reply&)>;

  std::filesystem::path file(size_t sample) const;
  void run(const Program& program, size_t first, size_t end,
           const std::function<Call(size_t)>& call, const Take& take,
           const std::string& task) const;

  const Samples& samples_;
  const Workshop& workshop_;
  size_t size_;
  size_t bytes_ = 0;
};

}  // namespace onnxconv::driver::quantize
