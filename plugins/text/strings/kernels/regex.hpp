// Regular expressions, in the syntax of the library RE2.
#pragma once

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

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

/// Whether the pattern matches each string as a whole.
Tensor<bool> regex_full_match(Context& ctx, View<std::string> x, const Regex& pattern);

/// The pattern's matches in each string, along a new last axis. Shorter rows end in `padding`.
Tensor<std::string> tokenize(Context& ctx, View<std::string> x, const Regex& pattern,
                             std::string_view padding);

}  // namespace onnxconv
