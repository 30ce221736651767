#include "sdk/driver/quantize/distance.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "core/ir/element.hpp"

namespace onnxconv::driver::quantize {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
// The numbers with which models mask would hide every error. From this size on, one that did not
// change is taken for a mask.
constexpr double smallest_mask = 1e4;
// From this size on, all are.
constexpr double largest_counted = 1e30;

// Classes lie along the last axis, except in a batch of images.
void compare_classes(const std::vector<int64_t>& dims, const auto& found, const auto& expected,
                     size_t count, Distance& distance) {
  const size_t axis = dims.size() == 4 ? 1 : dims.size() - 1;
  if (dims.empty() || dims[axis] < 2) return;
  const auto classes = static_cast<size_t>(dims[axis]);
  const auto step = dims.size() == 4 ? static_cast<size_t>(dims[2] * dims[3]) : 1;
  for (size_t line = 0; line * classes < count; ++line) {
    const auto largest = [&](const auto& number) {
      const size_t first = line / step * classes * step + line % step;
      size_t best = first;
      double most = number(first);
      for (size_t i = first; i < first + classes * step; i += step) {
        if (number(i) > most) most = number(best = i);
      }
      return best;
    };
    distance.agreed += static_cast<double>(largest(found) == largest(expected));
    ++distance.compared;
  }
}

void compare_floats(const Array& array, const auto& found, const auto& expected,
                    Distance& distance) {
  const size_t count = element_count(array);
  double error = 0;
  double size = 0;
  bool are_probabilities = true;
  for (size_t i = 0; i < count; ++i) {
    const double wanted = expected(i);
    are_probabilities = are_probabilities && wanted >= 0 && wanted <= 1;
    if (std::abs(wanted) >= smallest_mask && found(i) == wanted) continue;
    if (std::abs(wanted) < largest_counted) {
      error += (found(i) - wanted) * (found(i) - wanted);
      size += wanted * wanted;
    } else if (!(found(i) * std::copysign(1, wanted) >= largest_counted)) {
      error = infinity;
    }
  }
  distance.error += std::isnan(error) ? infinity : error;
  distance.size += size;
  const auto root = [](double x) { return std::sqrt(std::sqrt(std::abs(static_cast<float>(x)))); };
  for (size_t i = 0; are_probabilities && i < count; ++i) {
    distance.steady_error += std::pow(root(found(i)) - root(expected(i)), 2);
  }
  if (!are_probabilities) distance.steady_error += error;
  compare_classes(array.dims, found, expected, count, distance);
}

void compare(const Array& found, const Array& expected, Distance& distance) {
  const auto singles = [](const Array& array) {
    return [data = reinterpret_cast<const float*>(array.bytes.data())](size_t i) -> double {
      return data[i];
    };
  };
  const auto any = [](const Array& array) {
    return [&](size_t i) { return static_cast<double>(number_at(array, i)); };
  };
  if (found.dims != expected.dims) {
    distance.error = infinity;
  } else if (expected.element == core::element::float32) {
    compare_floats(expected, singles(found), singles(expected), distance);
  } else if (core::element_type(expected.element).is_float) {
    compare_floats(expected, any(found), any(expected), distance);
  }
}

void count_equal(const Array& found, const Array& expected, Distance& distance) {
  const size_t count = element_count(expected);
  for (size_t i = 0; found.dims == expected.dims && i < count; ++i) {
    const bool equal = expected.element == core::element::string
                           ? found.strings[i] == expected.strings[i]
                           : number_at(found, i) == number_at(expected, i);
    distance.agreed += static_cast<double>(equal);
  }
  distance.compared += static_cast<double>(count);
}

Distance distance_of(const Datum& found, const Datum& expected) {
  if (found.arrays.size() != expected.arrays.size()) return {.error = infinity};
  Distance distance;
  // The last array of a map holds its values.
  const bool has_floats =
      !expected.arrays.empty() && core::element_type(expected.arrays.back().element).is_float;
  for (size_t i = 0; i < expected.arrays.size(); ++i) {
    (has_floats ? compare : count_equal)(found.arrays[i], expected.arrays[i], distance);
  }
  return distance;
}

}  // namespace

double Distance::relative() const { return error == 0 ? 0 : std::sqrt(error / size); }

Distances distances(const Data& found, const Data& expected) {
  Distances result(expected.size(), {.error = infinity});
  for (size_t i = 0; i < std::min(found.size(), expected.size()); ++i) {
    result[i] = distance_of(found[i], expected[i]);
  }
  return result;
}

Distances sum(std::span<const Distances> samples) {
  Distances total(samples.front().size());
  for (const Distances& sample : samples) {
    for (size_t i = 0; i < total.size(); ++i) {
      total[i].error += sample[i].error;
      total[i].steady_error += sample[i].steady_error;
      total[i].size += sample[i].size;
      total[i].agreed += sample[i].agreed;
      total[i].compared += sample[i].compared;
    }
  }
  return total;
}

double worst_error(std::span<const Distances> samples) {
  return std::ranges::max(sum(samples), {}, &Distance::relative).relative();
}

double error_bound(std::span<const Distances> samples, double deviations) {
  const auto count = static_cast<double>(samples.size());
  double worst = 0;
  for (size_t i = 0; Distance total : sum(samples)) {
    double scatter = 0;
    for (const Distances& sample : samples) {
      scatter += std::pow(sample[i].error - total.error / total.size * sample[i].size, 2);
    }
    if (scatter > 0) total.error += deviations * std::sqrt(scatter * count / (count - 1));
    worst = std::max(worst, total.relative());
    ++i;
  }
  return worst;
}

}  // namespace onnxconv::driver::quantize
