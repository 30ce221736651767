#include "onnxconv/kernels/normalize_strings.hpp"

#include <algorithm>
#include <cwchar>
#include <iterator>
#include <locale>
#include <unordered_set>
#include <vector>

namespace onnxconv {
namespace {

template <class Char>
void change_case(std::basic_string<Char>& text, LetterCase target, const std::locale& locale) {
  const auto& letters = std::use_facet<std::ctype<Char>>(locale);
  if (target == LetterCase::lower) {
    letters.tolower(text.data(), text.data() + text.size());
  } else {
    letters.toupper(text.data(), text.data() + text.size());
  }
}

std::string unicode_in_case(const std::string& text, LetterCase target) {
  static const std::locale unicode("C.UTF-8");
  const auto& utf8 = std::use_facet<std::codecvt<wchar_t, char, std::mbstate_t>>(unicode);
  std::mbstate_t state{};
  std::wstring wide(text.size(), L'\0');
  const char* read = nullptr;
  wchar_t* wide_end = nullptr;
  const auto status = utf8.in(state, text.data(), text.data() + text.size(), read, wide.data(),
                              wide.data() + wide.size(), wide_end);
  if (status != std::codecvt_base::ok || std::mbsinit(&state) == 0) {
    fail("a string is not valid UTF-8");
  }
  wide.resize(wide_end - wide.data());
  change_case(wide, target, unicode);

  std::string result(wide.size() * utf8.max_length(), '\0');
  const wchar_t* wide_read = nullptr;
  char* end = nullptr;
  utf8.out(state, wide.data(), wide.data() + wide.size(), wide_read, result.data(),
           result.data() + result.size(), end);
  result.resize(end - result.data());
  return result;
}

std::string in_case(std::string text, LetterCase target) {
  if (target == LetterCase::unchanged) return text;
  if (std::any_of(text.begin(), text.end(), [](unsigned char c) { return c > 127; })) {
    return unicode_in_case(text, target);
  }
  change_case(text, target, std::locale::classic());
  return text;
}

}  // namespace

ONNXCONV_SHARED Tensor<std::string> normalize_strings(Context& ctx, View<std::string> x,
                                                      const NormalizeStringsOptions& options) {
  if (x.shape() != Shape{x.size()} && x.shape() != Shape{1, x.size()}) {
    fail("the strings to normalize have the shape ", x.shape(), ", not [n] or [1, n]");
  }
  const LetterCase compared = options.case_sensitive ? LetterCase::unchanged : LetterCase::lower;
  std::unordered_set<std::string> stop_words;
  for (const std::string& word : options.stop_words) {
    stop_words.insert(in_case(word, compared));
  }
  std::vector<std::string> kept;
  for (const std::string& word : x) {
    if (stop_words.empty() || !stop_words.contains(in_case(word, compared))) {
      kept.push_back(in_case(word, options.change_to));
    }
  }
  Shape shape = x.shape();
  shape.back() = std::max<int64_t>(std::ssize(kept), 1);
  Tensor<std::string> result = ctx.allocate<std::string>(shape);
  std::move(kept.begin(), kept.end(), result.begin());
  return result;
}

}  // namespace onnxconv
