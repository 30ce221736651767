// Weights for ops that hold what they have learned in attributes. Keep them in the config.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "onnxconv/sdk/node.hpp"

namespace onnxconv::sdk {

/// Puts a constant that the plugin made into the weights file, however small it is, under a name.
/// An absent value stays absent.
Value as_weight(std::string_view name, Value constant);

/// A weight with these elements.
template <class T>
Value new_weight(std::string_view name, const Int64s& shape, const std::vector<T>& elements) {
  const NewConstant<T> weight = new_constant<T>(shape);
  require(weight.data.size() == elements.size(), "the ", elements.size(), " elements of ", name,
          " do not fill the shape ", shape);
  std::copy(elements.begin(), elements.end(), weight.data.begin());
  return as_weight(name, weight.value);
}

/// Lets retraining change the shape of a weight of numbers too, as it does that of a forest's
/// nodes. Write none of its dims into the code.
Value as_table(Value weight);

/// The one attribute among `names` that holds anything, as a constant. It is absent if none does.
Value one_attribute_of(const Node& node, std::initializer_list<std::string_view> names);

/// The number of elements of a constant, or 0 if it is absent.
inline int64_t length(Value constant) { return constant.size().constant().value_or(0); }

}  // namespace onnxconv::sdk
