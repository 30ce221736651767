// A linear model's attributes, which a support vector machine may have too.
#pragma once

#include "predictor.hpp"

namespace predictors {

using Floats = std::vector<float>;

/// The length of each of `rows` equal parts of an attribute.
inline int64_t row_length(const Floats& numbers, int64_t rows, std::string_view name) {
  require(rows > 0 && !numbers.empty() && std::ssize(numbers) % rows == 0, "the ", numbers.size(),
          " numbers of ", name, " do not make ", rows, " rows");
  return std::ssize(numbers) / rows;
}

/// A vector of `count` floats, or absent.
inline Value read_vector(const Node& node, std::string_view name, int64_t count) {
  const auto numbers = node.get<Floats>(name, {});
  return numbers.empty() ? Value() : new_weight(name, {count}, numbers);
}

class LinearModel {
 public:
  LinearModel() = default;
  LinearModel(const Node& node, int64_t targets, Value intercepts) : intercepts_(intercepts) {
    const auto numbers = node.get<Floats>("coefficients");
    features_ = row_length(numbers, targets, "coefficients");
    coefficients_ = new_weight("coefficients", {targets, features_}, numbers);
  }

  int64_t features() const { return features_; }

  Code scores(Value x) const {
    include_kernel("linear_model.hpp");
    return call("linear_model", "ctx", x, coefficients_, intercepts_);
  }

 private:
  int64_t features_ = 0;
  Value coefficients_;
  Value intercepts_;
};

}  // namespace predictors
