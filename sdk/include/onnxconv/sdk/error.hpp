// How a plugin refuses a node, or warns. The host adds the node, the op and the opset to the
// message.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "onnxconv/sdk/type.hpp"

namespace onnxconv::sdk {

/// A piece of a message: text, a number, a dim, a list or a type.
struct Phrase {
  Phrase(const char* text) : text(text) {}
  Phrase(std::string_view text) : text(text) {}
  Phrase(const std::string& text) : text(text) {}
  template <std::integral Integer>
  Phrase(Integer number) : text(std::to_string(number)) {}
  Phrase(double number);
  Phrase(Dim dim);
  Phrase(const Dims& dims);
  Phrase(const std::vector<int64_t>& numbers);
  Phrase(Element element);
  Phrase(const Type& type);

  std::string text;
};

[[noreturn]] void fail_with(std::initializer_list<Phrase> parts);

/// Refuses the node. Say what was found and what is allowed.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  fail_with({Phrase(parts)...});
}

/// Refuses the node unless the condition holds.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) fail(parts...);
}

void warn_with(std::initializer_list<Phrase> parts);

/// Tells the user something about the node, and goes on. The same words are shown only once.
template <class... Parts>
void warn(const Parts&... parts) {
  warn_with({Phrase(parts)...});
}

}  // namespace onnxconv::sdk
