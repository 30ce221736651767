// onnxconv-package: re2 re2::re2
#include "onnxconv/kernels/regex.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace onnxconv {

Regex::Regex(std::string_view pattern) {
  re2::RE2::Options options(re2::RE2::Quiet);
  options.set_longest_match(true);
  compiled_ = std::make_shared<re2::RE2>(std::string(pattern), options);
  if (!compiled_->ok()) {
    fail("the pattern ", pattern, " is invalid: ", std::string_view(compiled_->error()));
  }
}

bool Regex::matches_all_of(const std::string& text) const {
  return re2::RE2::FullMatch(text, *compiled_);
}

std::vector<std::string_view> Regex::find_all(std::string_view text) const {
  std::vector<std::string_view> matches;
  const re2::StringPiece whole(text.data(), text.size());
  re2::StringPiece match;
  for (size_t start = 0;
       start < text.size() &&
       compiled_->Match(whole, start, text.size(), re2::RE2::UNANCHORED, &match, 1);) {
    if (!match.empty()) matches.emplace_back(match.data(), match.size());
    start = static_cast<size_t>(match.data() - text.data()) + std::max<size_t>(match.size(), 1);
  }
  return matches;
}

Tensor<std::string> tokenize(Context& ctx, View<std::string> x, const Regex& pattern,
                             std::string_view padding) {
  std::vector<std::vector<std::string_view>> rows;
  int64_t width = 0;
  for (const std::string& text : x) {
    width = std::max<int64_t>(width, std::ssize(rows.emplace_back(pattern.find_all(text))));
  }
  Shape shape = x.shape();
  shape.push_back(width);
  Tensor<std::string> result = ctx.filled(shape, std::string(padding));
  for (int64_t row = 0; row < x.size(); ++row) {
    std::copy(rows[row].begin(), rows[row].end(), result.begin() + row * width);
  }
  return result;
}

Tensor<bool> regex_full_match(Context& ctx, View<std::string> x, const Regex& pattern) {
  Tensor<bool> result = ctx.allocate<bool>(x.shape());
  std::transform(x.begin(), x.end(), result.begin(),
                 [&](const std::string& text) { return pattern.matches_all_of(text); });
  return result;
}

}  // namespace onnxconv
