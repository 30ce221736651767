#include "sdk/driver/quantize/search.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "sdk/driver/quantize/models.hpp"

namespace onnxconv::driver::quantize {
namespace {

// As many as take about a minute of one core, so a large model gets few.
size_t samples_for_a_probe(size_t probes, size_t available, const Judge& judge,
                           const Costs& costs) {
  constexpr double budget = 7e12;
  constexpr double call = 3e8;
  constexpr double move_byte = 300;
  const double each =
      call + costs.float_time() + move_byte * static_cast<double>(judge.bytes_of_a_call());
  const double count = budget / each / static_cast<double>(std::max<size_t>(probes, 1));
  return std::clamp<size_t>(static_cast<size_t>(count), 1, available);
}

using Probe = std::span<const Distances>;

bool is_finite(Probe probe) { return std::isfinite(worst_error(probe)); }

// Raises each probe's loss to its squared error in one output. One touchy sample would decide that
// by chance, so each sample has an equal vote on how the probes share their total error.
void add_losses(const std::vector<Probe>& probes, size_t output, std::vector<double>& losses) {
  std::vector<double> of_sample(probes.front().size());
  double total = 0;
  for (const Probe probe : probes) {
    for (size_t i = 0; i < probe.size(); ++i) {
      of_sample[i] += probe[i][output].steady_error;
    }
    total += std::pow(sum(probe)[output].relative(), 2);
  }
  const auto votes = static_cast<double>(std::ranges::count_if(of_sample, std::identity()));
  for (size_t index = 0; const Probe probe : probes) {
    double share = 0;
    for (size_t i = 0; i < probe.size(); ++i) {
      if (of_sample[i] > 0) share += probe[i][output].steady_error / of_sample[i] / votes;
    }
    losses[index] = std::max(losses[index], share * total);
    ++index;
  }
}

// Changes one layer at a time while that lowers the cost plus the loss at this price.
Plan settled(Plan plan, double price, const Costs& costs, const Losses& losses) {
  const auto burden = [&](size_t layer) {
    return costs.around(plan, layer) + price * losses[layer].at(plan[layer]);
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t layer = 0; layer < plan.size(); ++layer) {
      for (const auto& [form, loss] : losses[layer]) {
        const double before = burden(layer);
        const Form old = std::exchange(plan[layer], form);
        const bool gains = burden(layer) < before * (1 - 1e-9);
        if (!gains) plan[layer] = old;
        changed = changed || gains;
      }
    }
  }
  return plan;
}

}  // namespace

Losses measure_losses(const Program& switched, const Judge& judge, size_t first_sample,
                      const Costs& costs) {
  const std::vector<std::vector<Form>>& candidates = costs.candidates();
  std::vector<std::pair<size_t, Form>> trials{{0, Form::float32}};
  for (size_t layer = 0; layer < candidates.size(); ++layer) {
    for (const Form form : candidates[layer]) {
      if (form != Form::float32) trials.emplace_back(layer, form);
    }
  }
  const size_t count =
      samples_for_a_probe(trials.size(), judge.size() - first_sample, judge, costs);
  const auto call = [&](size_t i) {
    Plan plan(candidates.size(), Form::float32);
    plan[trials[i / count].first] = trials[i / count].second;
    return Judge::Call{first_sample + i % count, {plan_input(plan)}};
  };
  const std::vector<Distances> results =
      judge.measure(switched, trials.size() * count, call, "trying each layer");
  const auto probe_at = [&](size_t i) { return Probe(results).subspan(i * count, count); };
  const Distances unchanged = sum(probe_at(0));
  // One form may lose nothing, as float16 does on weights that were trained in it.
  std::vector<bool> shows(candidates.size());
  for (size_t i = 1; i < trials.size(); ++i) {
    if (std::ranges::equal(sum(probe_at(i)), unchanged, {}, &Distance::error, &Distance::error))
      continue;
    shows[trials[i].first] = true;
  }
  std::vector<std::pair<size_t, Form>> kept;
  std::vector<Probe> probes;
  for (size_t i = 1; i < trials.size(); ++i) {
    if (!shows[trials[i].first] || !is_finite(probe_at(i))) continue;
    kept.push_back(trials[i]);
    probes.push_back(probe_at(i));
  }
  // Any form loses more than float32 does.
  std::vector<double> found(probes.size(), 1e-30);
  for (size_t output = 0; !probes.empty() && output < unchanged.size(); ++output) {
    add_losses(probes, output, found);
  }
  Losses losses(candidates.size(), {{Form::float32, 0}});
  for (size_t i = 0; const auto& [layer, form] : kept) {
    losses[layer][form] = found[i++];
  }
  return losses;
}

Ladder::Ladder(const Costs& costs, const Losses& losses) : costs_(costs), losses_(losses) {
  // Neighbours affect each other's cost, so it starts from integers wherever they are possible.
  for (const std::map<Form, double>& forms : losses) {
    cheapest_.push_back(forms.rbegin()->first);
  }
  cheapest_ = settled(cheapest_, 0, costs, losses);
  // A gain that nobody could measure is not worth any error.
  const double as_good = 1.01 * costs.total(cheapest_);
  const Plan floats(cheapest_.size(), Form::float32);
  Plan plan = cheapest_;
  while (const std::optional<Change> change = best_change(plan)) {
    plan[change->layer] = change->form;
    if (changes_.empty() && costs.total(plan) <= as_good && plan != floats) {
      cheapest_ = plan;
    } else {
      changes_.push_back(*change);
    }
  }
}

std::optional<Ladder::Change> Ladder::best_change(Plan plan) const {
  std::optional<Change> best;
  for (size_t layer = 0; layer < plan.size(); ++layer) {
    const Form own = plan[layer];
    const double before = costs_.around(plan, layer);
    for (const auto& [form, loss] : losses_[layer]) {
      const double saved = losses_[layer].at(own) - loss;
      if (saved <= 0) continue;
      plan[layer] = form;
      const double price = (costs_.around(plan, layer) - before) / saved;
      if (!best || price < best->price) best = {layer, form, price};
    }
    plan[layer] = own;
  }
  return best;
}

// An early change may have paid only beside a form that a later one took away.
Plan Ladder::operator[](size_t rung) const {
  if (rung == 0) return cheapest_;
  Plan plan = cheapest_;
  double price = 0;
  for (const Change& change : std::span(changes_).first(rung)) {
    plan[change.layer] = change.form;
    price = std::max(price, change.price);
  }
  return settled(plan, price, costs_, losses_);
}

size_t lowest_passing(size_t first, size_t last, const std::function<bool(size_t)>& passes) {
  for (size_t rung = first; first < last; rung = (first + last) / 2) {
    if (passes(rung)) {
      last = rung;
    } else {
      first = rung + 1;
    }
  }
  return last;
}

}  // namespace onnxconv::driver::quantize
