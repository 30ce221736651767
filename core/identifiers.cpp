#include "core/identifiers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cctype>

namespace onnxconv::core {
namespace {

constexpr size_t longest_identifier = 48;

bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }

// Names are in lower case, so only these macros can meet them.
bool is_reserved(const std::string& name) {
  static const auto reserved = [] {
    const std::string text =
        "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
        "char16_t char32_t class co_await co_return co_yield compl concept const const_cast "
        "consteval constexpr constinit continue decltype default delete do double dynamic_cast "
        "else enum explicit export extern false float for friend goto if import inline int long "
        "module mutable namespace new noexcept not not_eq nullptr operator or or_eq private "
        "protected public register reinterpret_cast requires restrict return short signed sizeof "
        "static static_assert static_cast struct switch template this thread_local throw true try "
        "typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while "
        "xor xor_eq "
        "alloca assert complex errno i386 linux major math_errhandling minor offsetof "
        "sched_priority setjmp stderr stdin stdout unix va_arg va_copy va_end va_start "
        "be16toh be32toh be64toh htobe16 htobe32 htobe64 htole16 htole32 htole64 le16toh le32toh "
        "le64toh assert_perror issubnormal h_addr h_errno sa_handler sa_sigaction si_addr si_band "
        "si_fd si_int si_lower si_pid si_ptr si_status si_uid si_upper si_value sigmask st_atime "
        "st_ctime st_mtime "
        "int8_t int16_t int32_t int64_t size_t uint8_t uint16_t uint32_t uint64_t "
        "caller ctx embedded_weights file forward forward_steps load_steps models onnxconv "
        "signature std touch_weights w weights_";
    std::set<std::string> words;
    boost::split(words, text, boost::is_any_of(" "));
    return words;
  }();
  return reserved.contains(name);
}

}  // namespace

bool is_word_part(char c) { return is_digit(c) || is_upper(c) || is_lower(c) || c == '_'; }

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_word_part);
}

bool is_dotted_name(std::string_view text) {
  for (size_t dot = text.find('.'); dot != std::string_view::npos; dot = text.find('.')) {
    if (!is_identifier(text.substr(0, dot))) return false;
    text.remove_prefix(dot + 1);
  }
  return is_identifier(text);
}

std::string snake_case(std::string_view text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool separates = !is_word_part(c) || c == '_';
    const bool starts_word = is_upper(c) && i > 0 && is_lower(text[i - 1]) && i + 1 < text.size() &&
                             is_lower(text[i + 1]);
    if ((separates || starts_word) && !result.empty() && result.back() != '_') result += '_';
    if (!separates) result += static_cast<char>(std::tolower(c));
  }
  if (result.ends_with('_')) result.pop_back();
  return result;
}

std::string pascal_case(std::string_view text) {
  std::string result;
  char before = '_';
  for (const char c : text) {
    if (c != '_') result += before == '_' ? static_cast<char>(std::toupper(c)) : c;
    before = c;
  }
  return result;
}

void Identifiers::reserve_identifiers(std::string_view code) {
  for (size_t begin = 0; begin < code.size(); ++begin) {
    if (code[begin] == '"') {
      for (++begin; begin < code.size() && code[begin] != '"'; ++begin) {
        begin += code[begin] == '\\' ? 1 : 0;
      }
      continue;
    }
    size_t end = begin;
    while (end < code.size() && is_word_part(code[end])) {
      ++end;
    }
    if (end == begin) continue;
    // Members cannot be hidden, and single letters are the parameters of lambdas.
    const bool is_member = begin > 0 && (code[begin - 1] == '.' || code[begin - 1] == ':');
    if (!is_member && end - begin > 1) taken_.emplace(code.substr(begin, end - begin));
    begin = end - 1;
  }
}

bool Identifiers::is_free(const std::string& name) const {
  return !taken_.contains(name) && (outer_ != nullptr ? outer_->is_free(name) : !is_reserved(name));
}

std::string Identifiers::take(std::string_view wanted) {
  std::string stem = snake_case(wanted);
  if (stem.size() > longest_identifier) {
    const size_t cut = stem.size() - longest_identifier;
    const size_t word = stem.find('_', cut);
    stem.erase(0, word == std::string::npos ? cut : word + 1);
  }
  if (stem.empty()) stem = "value";
  if (is_digit(stem.front())) stem.insert(0, "v");
  std::string name = stem;
  while (!is_free(name)) {
    name = fmt::format("{}_{}", stem, ++numbers_[stem]);
  }
  taken_.insert(name);
  return name;
}

}  // namespace onnxconv::core
