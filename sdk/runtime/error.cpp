#include "onnxconv/runtime/error.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace onnxconv {

Message& Message::operator<<(std::string_view text) {
  const size_t count = std::min(text.size(), text_.size() - 1 - length_);
  std::copy_n(text.data(), count, text_.data() + length_);
  length_ += count;
  return *this;
}

Message& Message::operator<<(int64_t number) {
  std::array<char, 24> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  return *this << std::string_view(digits.data(), static_cast<size_t>(end - digits.data()));
}

#if defined(__cpp_exceptions)
void report_failure(const char* message) { throw std::runtime_error(message); }
#endif

}  // namespace onnxconv
