// Fits statements and comments into the width of a page.
#pragma once

#include <string>
#include <string_view>

namespace onnxconv::core {

/// A statement, indented by `depth` levels and broken where it is too wide, with a newline. The
/// comment goes after it, or above it if it is long.
std::string lay_out(size_t depth, std::string_view code, std::string_view comment = {});

/// A paragraph in which each line begins with `prefix`.
std::string lay_out_comment(std::string_view prefix, std::string_view text);

}  // namespace onnxconv::core
