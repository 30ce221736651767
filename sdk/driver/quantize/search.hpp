// From the error of each form alone to the cheapest plan that keeps the tolerance.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "sdk/driver/quantize/costs.hpp"
#include "sdk/driver/quantize/judge.hpp"

namespace onnxconv::driver::quantize {

/// For each layer, the squared relative error that each form causes when all others are float32. It
/// lacks the forms that give a NaN or another shape, and all of a layer that changed no output.
using Losses = std::vector<std::map<Form, double>>;

/// Tries each candidate alone, on some of the samples that calibrate.
Losses measure_losses(const Program& switched, const Judge& judge, size_t first_sample,
                      const Costs& costs);

/// Plans in order of rising cost and falling error, from the cheapest to float32 throughout. Each
/// adds the change that saves the most error for its cost.
class Ladder {
 public:
  Ladder(const Costs& costs, const Losses& losses);

  size_t size() const { return changes_.size() + 1; }
  Plan operator[](size_t rung) const;

 private:
  struct Change {
    size_t layer;
    Form form;
    /// The cost that it adds, over the loss that it saves.
    double price;
  };

  std::optional<Change> best_change(Plan plan) const;

  const Costs& costs_;
  const Losses& losses_;
  Plan cheapest_;
  std::vector<Change> changes_;
};

/// The lowest rung from `first` on that `passes`, if the higher ones do too. `last` is taken to.
/// It tries `first` first.
size_t lowest_passing(size_t first, size_t last, const std::function<bool(size_t)>& passes);

}  // namespace onnxconv::driver::quantize
