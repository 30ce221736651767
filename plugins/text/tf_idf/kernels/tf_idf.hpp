// Counts the known n-grams in rows of tokens.
#pragma once

#include <cstdint>
#include <string>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct TfIdfOptions {
  /// The length of each row of the result.
  int64_t columns = 0;
  int64_t shortest = 1;
  int64_t longest = 1;
  /// The tokens of an n-gram lie evenly apart, with up to this many others in between.
  int64_t max_skip = 0;
  /// Whether an n-gram counts at most once.
  bool presence_only = false;
  /// What a count in each column is multiplied by.
  View<float> weights = {};
};

/// The place of each word in a sorted vocabulary, or -1.
Tensor<int64_t> token_ids(Context& ctx, View<std::string> words, View<std::string> vocabulary);

/// `tokens` is one row or a matrix. `ngrams` is a prefix tree with the sorted rows (parent, token,
/// column). A parent is a row of the tree, and -1 stands for no parent or column.
Tensor<float> tf_idf(Context& ctx, View<int64_t> tokens, View<int64_t> ngrams,
                     const TfIdfOptions& options);

}  // namespace onnxconv
