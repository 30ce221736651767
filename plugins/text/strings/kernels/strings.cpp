#include "onnxconv/kernels/strings.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

#include "onnxconv/runtime/strided.hpp"

namespace onnxconv {
namespace {

using Parts = std::vector<std::string_view>;

constexpr std::string_view whitespace = " \t\n\v\f\r";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(whitespace), text.size()));
  return text.substr(0, text.find_last_not_of(whitespace) + 1);
}

Parts split_text(std::string_view text, const StringSplitOptions& options) {
  const bool at_spaces = options.delimiter.empty();
  Parts parts;
  while (true) {
    if (at_spaces) text = trimmed(text);
    const size_t end = at_spaces ? text.find_first_of(whitespace) : text.find(options.delimiter);
    if (end == std::string_view::npos || std::ssize(parts) == options.max_splits) break;
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + options.delimiter.size());
  }
  if (!at_spaces || !text.empty()) parts.push_back(text);
  return parts;
}

}  // namespace

ONNXCONV_SHARED Tensor<std::string> string_concat(Context& ctx, View<std::string> a,
                                                  View<std::string> b) {
  const Shape shape = broadcast_shapes(a.shape(), b.shape());
  Tensor<std::string> result = ctx.allocate<std::string>(shape);
  const Rows<2> rows(shape,
                     {broadcast_strides(a.shape(), shape), broadcast_strides(b.shape(), shape)});
  rows.visit(0, rows.count(), [&](int64_t row, const auto& first) {
    for (int64_t i = 0; i < rows.length(); ++i) {
      result[row * rows.length() + i] =
          a[first[0] + i * rows.step(0)] + b[first[1] + i * rows.step(1)];
    }
  });
  return result;
}

ONNXCONV_SHARED std::tuple<Tensor<std::string>, Tensor<int64_t>> string_split(
    Context& ctx, View<std::string> x, StringSplitOptions options) {
  std::vector<Parts> all;
  Tensor<int64_t> counts = ctx.allocate<int64_t>(x.shape());
  int64_t most = 0;
  for (int64_t i = 0; i < x.size(); ++i) {
    counts[i] = std::ssize(all.emplace_back(split_text(x[i], options)));
    most = std::max(most, counts[i]);
  }
  Shape shape = x.shape();
  shape.push_back(most);
  Tensor<std::string> parts = ctx.allocate<std::string>(shape);
  for (int64_t i = 0; i < x.size(); ++i) {
    std::copy(all[i].begin(), all[i].end(), parts.begin() + i * most);
  }
  return {parts, counts};
}

}  // namespace onnxconv
