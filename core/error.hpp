// The two ways in which a conversion fails: because of its input, or because of a bug.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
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

/// For what only a bug in onnxconv or in a plugin can cause.
inline void expect(bool condition, const char* what) {
  if (!condition) throw std::logic_error(what);
}

}  // namespace onnxconv::core
