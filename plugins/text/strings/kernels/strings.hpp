// Joining and splitting the strings of a tensor.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// Joins each pair of strings, with broadcasting.
Tensor<std::string> string_concat(Context& ctx, View<std::string> a, View<std::string> b);

struct StringSplitOptions {
  /// If it is empty, each run of ASCII whitespace separates, and none is kept at either end.
  std::string_view delimiter = {};
  /// Negative for no limit.
  int64_t max_splits = -1;
};

/// The parts of each string along a new last axis, filled up with empty strings, and their number.
std::tuple<Tensor<std::string>, Tensor<int64_t>> string_split(Context& ctx, View<std::string> x,
                                                              StringSplitOptions options = {});

}  // namespace onnxconv
