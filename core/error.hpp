// The two ways in which a conversion fails: because of its input, or because of a bug.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace onnxconv::core {

/// A problem with the model, the options or a plugin. Each line of the message is one problem.
class ModelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw ModelError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// After this many problems, a phase looks for no more.
inline constexpr size_t max_problems = 20;

/// Gathers the refusals of steps that do not depend on each other.
class Problems {
 public:
  template <class Step>
  void attempt(const Step& step) {
    try {
      step();
    } catch (const ModelError& error) {
      text_ += (count_++ == 0 ? "" : "\n") + std::string(error.what());
      if (count_ == max_problems) raise();
    }
  }

  /// Throws them all as one error, if there are any.
  void raise() const {
    if (count_ > 0) throw ModelError(text_);
  }

 private:
  std::string text_;
  size_t count_ = 0;
};

/// For what only a bug in onnxconv or in a plugin can cause.
inline void expect(bool condition, const char* what) {
  if (!condition) throw std::logic_error(what);
}

}  // namespace onnxconv::core
