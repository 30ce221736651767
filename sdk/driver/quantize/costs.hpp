// The forms that are worth trying for each layer, and what each is expected to take.
#pragma once

#include <vector>

#include "sdk/driver/quantize/layers.hpp"

namespace onnxconv::driver::quantize {

struct Observed;

/// A form for each layer.
using Plan = std::vector<Form>;

/// Estimates from the sizes alone, so that the same inputs give the same file on a busy machine
/// too. A cost mixes time and size, each as a share of the original's, by the user's preference.
class Costs {
 public:
  Costs(const Network& network, const std::vector<Observed>& observed, bool prefer_size,
        bool allows_int4);

  /// For each layer: float32, and then those forms that can cost less.
  const std::vector<std::vector<Form>>& candidates() const { return candidates_; }
  double total(const Plan& plan) const;
  /// The part of a plan's cost that depends on this layer's form.
  double around(const Plan& plan, size_t layer) const;
  /// Of one call of the original, in the time of a multiply-add.
  double float_time() const { return float_time_; }

 private:
  double time(const Layer& layer, Form form) const;
  double cost(const Layer& layer, Form form) const;
  double rounding_cost(const Plan& plan, size_t source) const;
  std::vector<Form> candidates_of(const Layer& layer, bool prefer_size, bool allows_int4) const;

  const Network& network_;
  const std::vector<Observed>& observed_;
  double float_time_ = 1;
  double time_weight_ = 0;
  double size_weight_ = 0;
  std::vector<std::vector<Form>> candidates_;
  /// For each source the layers that read it, and for each layer the sources that it can round.
  std::vector<std::vector<size_t>> readers_;
  std::vector<std::vector<size_t>> products_;
};

}  // namespace onnxconv::driver::quantize
