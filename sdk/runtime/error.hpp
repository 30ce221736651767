// The one way in which generated code and kernels fail.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace onnxconv {

/// A line of text that is built without the heap. What does not fit is dropped.
class Message {
 public:
  Message& operator<<(std::string_view text);
  Message& operator<<(int64_t number);
  const char* c_str() const { return text_.data(); }

 private:
  std::array<char, 400> text_{};
  size_t length_ = 0;
};

/// Throws std::runtime_error. A build without exceptions defines this function itself.
[[noreturn]] void report_failure(const char* message);

/// Fails with a message joined from text, integers and shapes.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Parts... parts) {
  Message message;
  (message << ... << parts);
  report_failure(message.c_str());
}

}  // namespace onnxconv
