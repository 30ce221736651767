// The evenly spaced numbers to which a channel or a block of weights is rounded.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace onnxconv::sdk {

/// A code from 0 to `top` stands for (code - zero) * scale. All numbers must be finite.
struct Grid {
  float scale = 1;
  float zero = 0;
  float top = 255;

  /// The nearest code.
  float code(float number) const {
    constexpr float drops_fraction = 0x1.8p23F;
    const float steps = std::min(std::max(number / scale + zero, 0.0F), top);
    return (steps + drops_fraction) - drops_fraction;
  }
  float number(float code) const { return (code - zero) * scale; }

  /// 8 bits with zero in the middle, which reach the largest of the numbers.
  static Grid of_bytes(std::span<const float> numbers) {
    float largest = 0;
    for (const float number : numbers) {
      largest = std::max(largest, std::abs(number));
    }
    return {usable(largest / 127), 128, 255};
  }

  /// 4 bits with a zero point, which clip as much as makes the squared error least. Each error
  /// counts by its `importance`, if those are given.
  static Grid of_nibbles(std::span<const float> numbers, std::span<const float> importance = {}) {
    const auto [least, most] = std::minmax_element(numbers.begin(), numbers.end());
    const float low = std::min(*least, 0.0F) / 15;
    const float high = std::max(*most, 0.0F) / 15;
    Grid best;
    double best_fit = -1;
    for (const float reach : {1.0F, 1.05F, 0.95F, 0.9F, 0.85F, 0.8F}) {
      Grid grid{usable((high - low) * reach), 0, 15};
      grid.zero = std::clamp(std::round(7.5F - 7.5F * ((high + low) / grid.scale)), 0.0F, 15.0F);
      // With the codes settled, least squares give the scale.
      double products = 0;
      double squares = 0;
      for (size_t i = 0; i < numbers.size(); ++i) {
        const double steps = grid.code(numbers[i]) - grid.zero;
        const double weighted = importance.empty() ? steps : steps * importance[i];
        products += weighted * numbers[i];
        squares += weighted * steps;
      }
      const double fit = squares > 0 ? products * products / squares : 0;
      if (fit <= best_fit) continue;
      best_fit = fit;
      best = grid;
      if (squares > 0) best.scale = usable(static_cast<float>(products / squares));
    }
    return best;
  }

 private:
  // Tinier scales give subnormal products, which are slow. Larger ones overflow.
  static float usable(float scale) {
    return std::clamp(scale, 1e-30F, std::numeric_limits<float>::max() / 128);
  }
};

}  // namespace onnxconv::sdk
