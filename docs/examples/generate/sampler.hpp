// Draws the next token from a model's logits.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <span>
#include <stdexcept>
#include <vector>

class Sampler {
 public:
  // A temperature of 0 always takes the likeliest token. Otherwise it draws among the fewest
  // tokens that together have the probability `top_p`.
  Sampler(double temperature, double top_p, int seed)
      : temperature_(temperature), top_p_(top_p), random_(seed) {
    if (top_p <= 0 || top_p > 1) throw std::runtime_error("top-p must be above 0, and at most 1");
  }

  int64_t choose(std::span<const float> logits) {
    const auto best = std::ranges::max_element(logits);
    if (temperature_ == 0) return best - logits.begin();

    candidates_.clear();
    double total = 0;
    for (int64_t token = 0; const float logit : logits) {
      candidates_.push_back({token++, std::exp((logit - *best) / temperature_)});
      total += candidates_.back().weight;
    }
    std::ranges::sort(candidates_, std::greater(), &Candidate::weight);
    double kept = 0;
    size_t count = 0;
    while (count < candidates_.size() && kept < top_p_ * total) {
      kept += candidates_[count++].weight;
    }

    double drawn = std::uniform_real_distribution<double>(0, kept)(random_);
    for (const Candidate& candidate : std::span(candidates_).first(count)) {
      drawn -= candidate.weight;
      if (drawn <= 0) return candidate.token;
    }
    return candidates_.front().token;
  }

 private:
  struct Candidate {
    int64_t token;
    double weight;
  };

  double temperature_;
  double top_p_;
  std::mt19937_64 random_;
  std::vector<Candidate> candidates_;
};
