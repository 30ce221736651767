// Regular expressions, in the syntax of the library RE2.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onnxconv/runtime/context.hpp"

namespace re2 {
class RE2;
}  // namespace re2

namespace onnxconv {

/// A compiled pattern, which threads may share.
class Regex {
 public:
  /// Fails if the pattern is invalid.
  explicit Regex(std::string_view pattern);
  bool matches_all_of(const std::string& text) const;

  /// The longest matches from left to right that are not empty and do not overlap.
  std::vector<std::string_view> find_all(std::string_view text) const;
  /// Appends the parts of the text around those matches.
  void split(std::string_view text, std::vector<std::string_view>& parts) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

/// Whether the pattern matches each string as a whole.
Tensor<bool> regex_full_match(Context& ctx, View<std::string> x, const Regex& pattern);

struct TokenOptions {
  /// What shorter rows end in.
  std::string_view padding;
  /// Tokens with fewer characters are dropped.
  int64_t shortest = 1;
  /// Whether the characters 2 and 3 stand before and after each string's tokens.
  bool marks = false;
};

/// The pattern's matches in each string, along a new last axis.
Tensor<std::string> tokenize(Context& ctx, View<std::string> x, const Regex& pattern,
                             const TokenOptions& options);

/// The same for what is left when each separator in turn has cut the strings.
Tensor<std::string> tokenize_between(Context& ctx, View<std::string> x,
                                     std::initializer_list<Regex> separators,
                                     const TokenOptions& options);

}  // namespace onnxconv
