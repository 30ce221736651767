#include "sdk/driver/data/arrays.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/error.hpp"
#include "core/ir/graph.hpp"
#include "core/ir/printer.hpp"
#include "onnxconv/kernels/cast.hpp"
#include "onnxconv/sdk/visit.hpp"

namespace onnxconv::driver {
namespace {

template <class T>
T rounded(long double number) {
  if constexpr (std::is_same_v<T, Float8E8M0>) {
    const long exponent = std::isnan(number) ? 128 : std::lround(std::log2(number));
    return T::from_bits(static_cast<uint8_t>(exponent + 127));
  } else if constexpr (is_float<T>) {
    return static_cast<T>(number);
  } else {
    return cast_number<T>(number);
  }
}

}  // namespace

Array to_array(const core::Value& constant) {
  Array array{.element = constant.type.element};
  for (const core::Dim dim : *constant.type.shape) {
    array.dims.push_back(dim.constant);
  }
  if (array.element != core::element::string) {
    array.bytes.assign(static_cast<const char*>(constant.constant.get()), constant.bytes().size());
    return array;
  }
  const auto* texts = static_cast<const oc_text*>(constant.constant.get());
  for (const oc_text text : std::span(texts, constant.type.count())) {
    array.strings.emplace_back(text.data, text.size);
  }
  return array;
}

size_t element_count(const Array& array) {
  return core::fixed_type(array.element, array.dims).count();
}

long double number_at(const Array& array, size_t position) {
  const size_t width = core::element_type(array.element).bytes();
  return core::element_value(array.element, array.bytes.data() + position * width);
}

std::string print_element(const Array& array, size_t position) {
  if (array.element == core::element::string) return core::quote(array.strings[position]);
  const long double number = number_at(array, position);
  if (!core::element_type(array.element).is_float) return fmt::format("{:.0f}", number);
  if (array.element == core::element::float64) return fmt::to_string(static_cast<double>(number));
  return fmt::to_string(static_cast<float>(number));
}

bool holds_nan(const Datum& datum) {
  for (const Array& array : datum.arrays) {
    if (!core::element_type(array.element).is_float) continue;
    for (size_t i = 0, count = element_count(array); i < count; ++i) {
      if (std::isnan(number_at(array, i))) return true;
    }
  }
  return false;
}

void append_number(Array& array, long double number) {
  const bool known = sdk::visit_number(static_cast<sdk::Element>(array.element), [&]<class T>(T) {
    const T element = rounded<T>(number);
    array.bytes.append(reinterpret_cast<const char*>(&element), sizeof(T));
  });
  if (!known) core::refuse("{} does not hold real numbers", print_type(array));
}

void fill_randomly(Array& array, double lowest, double highest, uint64_t seed) {
  std::mt19937_64 random(seed);
  const bool is_float = core::element_type(array.element).is_float;
  for (size_t left = element_count(array); left > 0; --left) {
    // The standard's distributions differ between libraries.
    const double fraction = static_cast<double>(random() >> 11) * 0x1p-53;
    const double number = is_float ? lowest + fraction * (highest - lowest)
                                   : lowest + std::floor(fraction * (highest - lowest + 1));
    if (array.element == core::element::string) {
      array.strings.push_back(fmt::to_string(number));
    } else {
      append_number(array, number);
    }
  }
}

std::string print_type(const Array& array) {
  return fmt::format("{}{}", core::element_type(array.element).name, array.dims);
}

std::string print_array(const Array& array) {
  constexpr size_t most = 24;
  std::vector<std::string> elements;
  for (size_t i = 0; i < std::min(element_count(array), most); ++i) {
    elements.push_back(print_element(array, i));
  }
  if (element_count(array) > most) elements.emplace_back("...");
  return fmt::format("{} {{{}}}", print_type(array), fmt::join(elements, ", "));
}

}  // namespace onnxconv::driver
