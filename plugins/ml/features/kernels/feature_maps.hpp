// Between maps and tensors.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <type_traits>

#include "onnxconv/kernels/number_text.hpp"
#include "onnxconv/runtime/containers.hpp"

namespace onnxconv {

struct CastMapOptions {
  /// With a length, each value goes to the place that its key names, and other places are zero.
  std::optional<int64_t> length = {};
};

namespace detail {

template <class To>
To cast_map_value(float value) {
  if constexpr (std::is_same_v<To, std::string>) {
    std::array<char, 48> text{};
    char* first = text.data();
    return {first,
            std::to_chars(first, first + text.size(), value, std::chars_format::fixed, 6).ptr};
  } else {
    if (std::is_integral_v<To> && !(std::abs(value) < 0x1p63F))
      fail("a value is too large to cast");
    return static_cast<To>(value);
  }
}

template <class To>
To cast_map_value(const std::string& text) {
  if constexpr (std::is_same_v<To, std::string>) {
    return text;
  } else {
    return parse_number<To>(text, {});
  }
}

}  // namespace detail

/// For each row, a map from the labels to its scores. A vector counts as one row.
template <class Key>
MapSequence<Key, float> zip_map(View<float> x, View<Key> labels) {
  if (x.rank() > 2 || x.dim(-1) != labels.size()) {
    fail("ZipMap has ", labels.size(), " labels for scores of ", x.shape());
  }
  MapSequence<Key, float> maps(x.rank() == 1 ? 1 : x.dim(0));
  const float* score = x.data();
  for (Map<Key, float>& map : maps) {
    for (const Key& label : labels) {
      map.insert_or_assign(map.end(), label, *score++);
    }
  }
  return maps;
}

/// One row with the map's value for each word, or zero or an empty string where it has none.
template <class Key, class T>
Tensor<T> vectorize_map(Context& ctx, const Map<Key, T>& map, View<Key> vocabulary) {
  Tensor<T> y = ctx.allocate<T>({1, vocabulary.size()});
  for (int64_t i = 0; i < vocabulary.size(); ++i) {
    const auto found = map.find(vocabulary[i]);
    y[i] = found == map.end() ? T{} : found->second;
  }
  return y;
}

/// One row with the map's values, in the order of their keys.
template <class To, class From>
Tensor<To> cast_map(Context& ctx, const Map<int64_t, From>& map,
                    const CastMapOptions& options = {}) {
  const int64_t length = options.length.value_or(static_cast<int64_t>(map.size()));
  Tensor<To> y = ctx.filled<To>({1, length}, detail::cast_map_value<To>(std::string("0")));
  int64_t next = 0;
  for (const auto& [key, value] : map) {
    const int64_t place = options.length ? key : next++;
    if (place < 0) fail("the key ", key, " is negative, and so names no place in a tensor");
    if (place < length) y[place] = detail::cast_map_value<To>(value);
  }
  return y;
}

}  // namespace onnxconv
