// onnxconv-package: re2 re2::re2
#include "onnxconv/kernels/regex.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

namespace onnxconv {
namespace {

using Tokens = std::vector<std::string_view>;

int64_t count_characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

template <class Find>
Tensor<std::string> rows_of_tokens(Context& ctx, const View<std::string>& x,
                                   const TokenOptions& options, const Find& find) {
  std::vector<Tokens> rows;
  int64_t width = 0;
  for (const std::string& text : x) {
    Tokens& tokens = rows.emplace_back(find(text));
    std::erase_if(tokens, [&](std::string_view token) {
      return count_characters(token) < max_dim(options.shortest, 1);
    });
    width = max_dim(width, std::ssize(tokens));
  }
  // As in ONNX Runtime, there are no marks if no string has a token.
  const bool marks = options.marks && width > 0;
  Shape shape = x.shape();
  shape.push_back(width + (marks ? 2 : 0));
  Tensor<std::string> result = ctx.filled(shape, std::string(options.padding));
  for (int64_t row = 0; row < x.size(); ++row) {
    std::string* to = result.begin() + row * shape.back();
    if (marks) *to++ = "\x02";
    to = std::copy(rows[row].begin(), rows[row].end(), to);
    if (marks) *to = "\x03";
  }
  return result;
}

}  // namespace

ONNXCONV_SHARED Regex::Regex(std::string_view pattern) {
  re2::RE2::Options options(re2::RE2::Quiet);
  options.set_longest_match(true);
  compiled_ = std::make_shared<re2::RE2>(std::string(pattern), options);
  if (!compiled_->ok()) {
    fail("the pattern ", pattern, " is invalid: ", std::string_view(compiled_->error()));
  }
}

ONNXCONV_SHARED bool Regex::matches_all_of(const std::string& text) const {
  return re2::RE2::FullMatch(text, *compiled_);
}

ONNXCONV_SHARED std::vector<std::string_view> Regex::find_all(std::string_view text) const {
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

ONNXCONV_SHARED void Regex::split(std::string_view text,
                                  std::vector<std::string_view>& parts) const {
  const char* start = text.data();
  for (const std::string_view match : find_all(text)) {
    parts.emplace_back(start, match.data());
    start = match.data() + match.size();
  }
  parts.emplace_back(start, text.data() + text.size());
}

ONNXCONV_SHARED Tensor<std::string> tokenize(Context& ctx, View<std::string> x,
                                             const Regex& pattern, const TokenOptions& options) {
  return rows_of_tokens(ctx, x, options,
                        [&](std::string_view text) { return pattern.find_all(text); });
}

ONNXCONV_SHARED Tensor<std::string> tokenize_between(Context& ctx, View<std::string> x,
                                                     std::initializer_list<Regex> separators,
                                                     const TokenOptions& options) {
  return rows_of_tokens(ctx, x, options, [&](std::string_view text) {
    Tokens tokens{text};
    for (const Regex& separator : separators) {
      for (const std::string_view token : std::exchange(tokens, {})) {
        separator.split(token, tokens);
      }
    }
    return tokens;
  });
}

ONNXCONV_SHARED Tensor<bool> regex_full_match(Context& ctx, View<std::string> x,
                                              const Regex& pattern) {
  Tensor<bool> result = ctx.allocate<bool>(x.shape());
  std::transform(x.begin(), x.end(), result.begin(),
                 [&](const std::string& text) { return pattern.matches_all_of(text); });
  return result;
}

}  // namespace onnxconv
