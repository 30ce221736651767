#include "sdk/driver/data/comparison.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/ir/element.hpp"
#include "onnxconv/abi.h"

namespace onnxconv::driver {
namespace {

// ONNX's suite allows bfloat16 two steps of rounding, and --max-error does so for float16 too.
Tolerance for_type(Tolerance tolerance, const core::ElementType& type) {
  if (!type.is_float) return {.relative = 0, .absolute = 0, .max_error = {}};
  const double two_steps = type.name == "bfloat16" ? 0x1p-6 : type.name == "float16" ? 0x1p-9 : 0;
  if (tolerance.max_error > 0) tolerance.max_error = std::max(*tolerance.max_error, two_steps);
  if (tolerance.relative > 0 && type.name == "bfloat16") {
    tolerance.relative = std::max(tolerance.relative, two_steps);
  }
  return tolerance;
}

// Models mask with the lowest float, beside which any error would look small.
bool is_mask(long double number) {
  return std::abs(number) > 1e38 && std::abs(number) <= std::numeric_limits<float>::max();
}

long double largest_finite(const Array& array) {
  long double largest = 0;
  for (size_t i = 0, count = element_count(array); i < count; ++i) {
    const long double magnitude = std::abs(number_at(array, i));
    if (std::isfinite(magnitude) && !is_mask(magnitude)) largest = std::max(largest, magnitude);
  }
  return largest;
}

struct Differences {
  size_t count = 0;
  size_t first = 0;
  double error = 0;

  void add(size_t position) {
    if (count++ == 0) first = position;
  }
};

Differences differing_numbers(const Array& expected, const Array& found, Tolerance tolerance) {
  Differences differences;
  if (expected.bytes == found.bytes) return differences;
  tolerance = for_type(tolerance, core::element_type(expected.element));
  const long double largest = largest_finite(expected);
  for (size_t i = 0, count = element_count(expected); i < count; ++i) {
    const long double wanted = number_at(expected, i);
    const long double got = number_at(found, i);
    if (wanted == got || (std::isnan(wanted) && std::isnan(got))) continue;
    const long double error = std::abs(wanted - got);
    const long double scale = std::isfinite(wanted) ? std::max(largest, std::abs(wanted)) : largest;
    const long double allowed = tolerance.max_error
                                    ? *tolerance.max_error * scale
                                    : tolerance.absolute + tolerance.relative * std::abs(wanted);
    if (!std::isfinite(error) || error > allowed) differences.add(i);
    const auto share = static_cast<double>(error / (scale > 0 ? scale : 1));
    if (std::isfinite(share)) differences.error = std::max(differences.error, share);
  }
  return differences;
}

Differences differing_strings(const Array& expected, const Array& found) {
  Differences differences;
  for (size_t i = 0; i < expected.strings.size(); ++i) {
    if (expected.strings[i] != found.strings[i]) differences.add(i);
  }
  return differences;
}

std::vector<int64_t> index_of(size_t position, const std::vector<int64_t>& dims) {
  std::vector<int64_t> index(dims.size());
  auto rest = static_cast<int64_t>(position);
  for (size_t axis = dims.size(); axis-- > 0; rest /= dims[axis]) {
    index[axis] = rest % dims[axis];
  }
  return index;
}

Comparison compare(const Array& expected, const Array& found, const Tolerance& tolerance) {
  const auto both = [&] {
    return fmt::format("\n  expected {}\n  found    {}", print_array(expected), print_array(found));
  };
  if (expected.element != found.element) return {"the element type differs" + both()};
  if (expected.dims != found.dims) return {"the shape differs" + both()};
  const Differences differences = expected.element == core::element::string
                                      ? differing_strings(expected, found)
                                      : differing_numbers(expected, found, tolerance);
  if (differences.count == 0) return {"", differences.error};
  return {fmt::format("{} of {} elements differ, first at {}: expected {}, found {} (the largest "
                      "error is {:.2g} of the largest value){}",
                      differences.count, element_count(expected),
                      index_of(differences.first, expected.dims),
                      print_element(expected, differences.first),
                      print_element(found, differences.first), differences.error, both()),
          differences.error};
}

std::string describe(const Datum& datum) {
  if (!datum.present) return "none";
  if (datum.container == OC_TENSOR) return "a tensor";
  if (datum.container == OC_MAP) return "a map";
  if (datum.container == OC_MAP_SEQUENCE) return fmt::format("{} maps", datum.arrays.size() / 2);
  return fmt::format("a sequence of {} tensors", datum.arrays.size());
}

std::string name_part(int32_t container, size_t index) {
  if (container == OC_TENSOR) return "";
  if (container == OC_SEQUENCE) return fmt::format("in tensor {}, ", index);
  return fmt::format("in the {} of map {}, ", index % 2 == 0 ? "keys" : "values", index / 2);
}

}  // namespace

Comparison compare(const Datum& expected, const Datum& found, const Tolerance& tolerance) {
  if (describe(expected) != describe(found)) {
    return {fmt::format("expected {}, found {}", describe(expected), describe(found))};
  }
  Comparison whole;
  for (size_t i = 0; i < expected.arrays.size(); ++i) {
    const Comparison part = compare(expected.arrays[i], found.arrays[i], tolerance);
    whole.error = std::max(whole.error, part.error);
    if (whole.mismatch.empty() && !part.mismatch.empty()) {
      whole.mismatch = name_part(expected.container, i) + part.mismatch;
    }
  }
  return whole;
}

}  // namespace onnxconv::driver
