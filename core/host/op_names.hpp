// Which names of ops and domains can go into a command or into source without quoting.
#pragma once

#include <string_view>

#include "core/emit/names.hpp"

namespace onnxconv::core {

/// Whether the text is identifiers with dots between them, as `com.example` is.
inline bool is_dotted_name(std::string_view text) {
  for (size_t dot = text.find('.'); dot != std::string_view::npos; dot = text.find('.')) {
    if (!is_identifier(text.substr(0, dot))) return false;
    text.remove_prefix(dot + 1);
  }
  return is_identifier(text);
}

}  // namespace onnxconv::core
