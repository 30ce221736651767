#include "onnxconv/kernels/tf_idf.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace onnxconv {
namespace {

constexpr int64_t none = -1;

// The row of the tree that continues `parent` with `token`.
int64_t child(const View<int64_t>& tree, int64_t parent, int64_t token) {
  const std::pair wanted(parent, token);
  int64_t low = 0;
  int64_t high = tree.size() / 3;
  // The first rows hold single tokens, which mostly count up in steps of one.
  if (parent == none && high > 0) {
    if (std::pair(tree[3 * high - 3], tree[3 * high - 2]) < wanted) return none;
    const auto row = static_cast<int64_t>(detail::wrapping(token) - detail::wrapping(tree[1]));
    if (row >= 0 && row < high && tree[3 * row] == none && tree[3 * row + 1] == token) return row;
  }
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    const std::pair found(tree[3 * middle], tree[3 * middle + 1]);
    if (found == wanted) return middle;
    if (found < wanted) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return none;
}

void count_row(std::span<const int64_t> tokens, const View<int64_t>& tree,
               const TfIdfOptions& options, float* counts) {
  const int64_t size = std::ssize(tokens);
  for (int64_t skip = 0; skip <= std::min(options.max_skip, size); ++skip) {
    // A single token is the same whatever is skipped, so it counts only in the first round.
    const int64_t shortest = std::max<int64_t>(options.shortest, skip > 0 ? 2 : 1);
    for (int64_t start = 0; start < size; ++start) {
      int64_t node = none;
      for (int64_t n = 1, i = start; n <= options.longest && i < size; ++n, i += skip + 1) {
        node = child(tree, node, tokens[i]);
        if (node == none) break;
        const int64_t column = tree[3 * node + 2];
        if (n < shortest || column < 0 || column >= options.columns) continue;
        counts[column] = options.presence_only ? 1 : counts[column] + 1;
      }
    }
  }
  for (int64_t i = 0; i < std::min(options.columns, options.weights.size()); ++i) {
    counts[i] *= options.weights[i];
  }
}

}  // namespace

ONNXCONV_SHARED Tensor<int64_t> token_ids(Context& ctx, View<std::string> words,
                                          View<std::string> vocabulary) {
  Tensor<int64_t> ids = ctx.allocate<int64_t>(words.shape());
  std::transform(words.begin(), words.end(), ids.begin(), [&](const std::string& word) {
    const std::string* found = std::lower_bound(vocabulary.begin(), vocabulary.end(), word);
    return found != vocabulary.end() && *found == word ? found - vocabulary.begin() : none;
  });
  return ids;
}

ONNXCONV_SHARED Tensor<float> tf_idf(Context& ctx, View<int64_t> tokens, View<int64_t> ngrams,
                                     const TfIdfOptions& options) {
  if (tokens.rank() < 1 || tokens.rank() > 2) {
    fail("the tokens have the shape ", tokens.shape(), ", but must have rank 1 or 2");
  }
  Shape shape = tokens.shape();
  const int64_t length = std::exchange(shape.back(), options.columns);
  Tensor<float> result = ctx.filled<float>(shape, 0);
  const int64_t rows = shape.product(0, shape.size() - 1);
  ctx.parallel_for(rows, 50 * static_cast<double>(length), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      count_row({tokens.data() + row * length, static_cast<size_t>(length)}, ngrams, options,
                result.data() + row * options.columns);
    }
  });
  return result;
}

}  // namespace onnxconv
