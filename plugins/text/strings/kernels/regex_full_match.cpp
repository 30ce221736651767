// onnxconv-package: re2 re2::re2
#include "onnxconv/kernels/regex_full_match.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace onnxconv {

Regex::Regex(std::string_view pattern)
    : compiled_(std::make_shared<re2::RE2>(std::string(pattern), re2::RE2::Quiet)) {
  if (!compiled_->ok()) {
    fail("the pattern ", pattern, " is invalid: ", std::string_view(compiled_->error()));
  }
}

bool Regex::matches_all_of(const std::string& text) const {
  return re2::RE2::FullMatch(text, *compiled_);
}

Tensor<bool> regex_full_match(Context& ctx, View<std::string> x, const Regex& pattern) {
  Tensor<bool> result = ctx.allocate<bool>(x.shape());
  std::transform(x.begin(), x.end(), result.begin(),
                 [&](const std::string& text) { return pattern.matches_all_of(text); });
  return result;
}

}  // namespace onnxconv
