// Looking labels and categories up.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <type_traits>

#include "onnxconv/kernels/label_order.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct CategoryOptions {
  /// Whether an unknown category is a failure, and not a row of zeros.
  bool strict = false;
};

namespace detail {

// Finds integers among keys that count up in steps of one, as most do, without a search.
class CountingKeys {
 public:
  template <class Key>
  explicit CountingKeys(const View<Key>& keys) : count_(wrapping(keys.size())) {
    if constexpr (std::is_integral_v<Key>) {
      const auto skips = [](Key a, Key b) { return b <= a || b - 1 != a; };
      applies_ = count_ > 0 && std::adjacent_find(keys.begin(), keys.end(), skips) == keys.end();
      if (applies_) first_ = static_cast<uint64_t>(keys[0]);
    }
  }

  bool applies() const { return applies_; }
  // The number of keys stands for none of them.
  int64_t find(int64_t label) const {
    return static_cast<int64_t>(std::min(wrapping(label) - first_, count_));
  }

 private:
  uint64_t count_;
  uint64_t first_ = 0;
  bool applies_ = false;
};

}  // namespace detail

/// The keys are in LabelOrder. After a value for each of them comes the one for any other label.
template <class Key, class T>
Tensor<T> encode_labels(Context& ctx, View<Key> x, View<Key> keys, View<T> values) {
  if (values.size() != keys.size() + 1) fail("an encoder needs one more value than it has keys");
  Tensor<T> y = ctx.allocate<T>(x.shape());
  if constexpr (std::is_integral_v<Key>) {
    // Looking at all the keys must not cost more than the searches would.
    if (const detail::CountingKeys counting(keys.size() <= 8 * x.size() ? keys : View<Key>());
        counting.applies()) {
      std::transform(x.begin(), x.end(), y.begin(),
                     [&](Key label) { return values[counting.find(label)]; });
      return y;
    }
  }
  for (int64_t i = 0; i < x.size(); ++i) {
    const Key* found = std::lower_bound(keys.begin(), keys.end(), x[i], LabelOrder());
    const bool known = found != keys.end() && !LabelOrder()(x[i], *found);
    y[i] = values[known ? found - keys.begin() : keys.size()];
  }
  return y;
}

/// Adds an axis, with a 1 at each element's category. Floats are truncated first.
template <class T, class Category>
Tensor<float> encode_one_hot(Context& ctx, View<T> x, View<Category> categories,
                             const CategoryOptions& options = {}) {
  Shape shape = x.shape();
  shape.push_back(categories.size());
  Tensor<float> y = ctx.filled<float>(shape, 0);
  const detail::CountingKeys counting(categories);
  const auto find = [&](const T& label) -> int64_t {
    if constexpr (std::is_integral_v<T>) {
      if (counting.applies()) return counting.find(label);
    }
    const auto matches = [&](const Category& category) {
      if constexpr (std::is_floating_point_v<T>) {
        return std::trunc(label) == static_cast<double>(category);
      } else {
        return label == category;
      }
    };
    return std::find_if(categories.begin(), categories.end(), matches) - categories.begin();
  };
  for (int64_t i = 0; i < x.size(); ++i) {
    if (const int64_t found = find(x[i]); found < categories.size()) {
      y[i * categories.size() + found] = 1;
    } else if (options.strict) {
      fail("element ", i, " is in none of the encoder's categories");
    }
  }
  return y;
}

}  // namespace onnxconv
