#include "onnxconv/runtime/error.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <string>
#include <utility>

namespace onnxconv {
namespace {

// A bare system has no storage for each thread, and no room for the names of nodes.
#if defined(ONNXCONV_BARE)
std::string_view running_axes() { return ""; }
#else
thread_local const detail::Locator* locator = nullptr;

std::string_view running_axes() { return locator != nullptr ? locator->place().axes : ""; }
#endif

}  // namespace

ONNXCONV_SHARED Message& Message::operator<<(std::string_view text) {
  const size_t count = std::min(text.size(), text_.size() - 1 - length_);
  std::copy_n(text.data(), count, text_.data() + length_);
  length_ += count;
  return *this;
}

ONNXCONV_SHARED Message& Message::operator<<(int64_t number) {
  std::array<char, 24> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  return *this << std::string_view(digits.data(), static_cast<size_t>(end - digits.data()));
}

ONNXCONV_SHARED int64_t axis_in_model(int64_t axis) {
  const size_t found = running_axes().find(static_cast<char>('0' + axis));
  return found == std::string_view::npos ? axis : static_cast<int64_t>(found);
}

ONNXCONV_SHARED int detail::entry_in_model_order(int position, int size) {
  const std::string_view axes = running_axes();
  const auto rank = static_cast<int>(axes.size());
  if (size != rank && size != 2 * rank) return position;
  return position / rank * rank + (axes[static_cast<size_t>(position % rank)] - '0');
}

#if defined(ONNXCONV_BARE)
ONNXCONV_SHARED void detail::raise(const Message& message) { report_failure(message.c_str()); }
#else
ONNXCONV_SHARED const detail::Locator* detail::exchange_locator(const Locator* next) noexcept {
  return std::exchange(locator, next);
}

ONNXCONV_SHARED void detail::raise(const Message& message) {
  if (locator == nullptr) report_failure(message.c_str());
  // The nodes come last, since they may be many, and a caller's buffer may cut them short.
  const Locator::Place place = locator->place();
  std::string text(place.model);
  text.append(": ").append(message.c_str());
  if (!place.nodes.empty()) text.append(", in ").append(place.nodes);
  report_failure(text.c_str());
}
#endif

#if defined(__cpp_exceptions)
ONNXCONV_SHARED void report_failure(const char* message) { throw std::runtime_error(message); }
#endif

}  // namespace onnxconv
