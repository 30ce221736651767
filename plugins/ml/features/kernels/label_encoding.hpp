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

/// The keys are in LabelOrder. After a value for each of them comes the one for any other label.
template <class Key, class T>
Tensor<T> encode_labels(Context& ctx, View<Key> x, View<Key> keys, View<T> values) {
  if (values.size() != keys.size() + 1) fail("an encoder needs one more value than it has keys");
  Tensor<T> y = ctx.allocate<T>(x.shape());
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
  for (int64_t i = 0; i < x.size(); ++i) {
    const auto matches = [&](const Category& category) {
      if constexpr (std::is_floating_point_v<T>) {
        return std::trunc(x[i]) == static_cast<double>(category);
      } else {
        return x[i] == category;
      }
    };
    const Category* found = std::find_if(categories.begin(), categories.end(), matches);
    if (found != categories.end()) {
      y[i * categories.size() + (found - categories.begin())] = 1;
    } else if (options.strict) {
      fail("element ", i, " is in none of the encoder's categories");
    }
  }
  return y;
}

}  // namespace onnxconv
