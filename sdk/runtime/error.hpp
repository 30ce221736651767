// The one way in which generated code and kernels fail.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "onnxconv/runtime/linkage.hpp"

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

namespace detail {

/// Knows which step of which model a thread is in.
class Locator {
 public:
  struct Place {
    std::string_view model;
    /// The nodes of the file that the step computes.
    std::string_view nodes;
    /// For each axis of the model, the digit of the step's axis that it is. Empty if they agree.
    std::string_view axes;
  };

  virtual Place place() const = 0;

 protected:
  ~Locator() = default;
};

/// Sets the locator that failures on this thread ask, and gives the one before it.
const Locator* exchange_locator(const Locator* next) noexcept;

/// The entry of a list to print at `position`, so that a shape, or a pair of pads for each axis,
/// reads as in the model.
int entry_in_model_order(int position, int size);

/// Reports a failure, with the place that the thread is in.
[[noreturn]] void raise(const Message& message);

}  // namespace detail

/// For a message: the model's number for an axis of the running step's tensors.
int64_t axis_in_model(int64_t axis);

/// Fails with a message joined from text, integers and shapes.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(Parts... parts) {
  Message message;
  (message << ... << parts);
  detail::raise(message);
}

}  // namespace onnxconv
