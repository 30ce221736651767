// Fits statements and comments into the width of a page.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace onnxconv::core {

/// A statement, indented by `depth` levels and broken where it is too wide, with a newline. The
/// comment goes after it, or above it if it is long.
std::string lay_out(size_t depth, std::string_view code, std::string_view comment = {});

/// The head of a struct and its members, each of which is its own lines. A struct with very many
/// has them in bases, since a compiler's time for a destructor grows faster than that does.
std::string lay_out_struct(size_t depth, const std::string& name,
                           const std::vector<std::string>& members);

/// A paragraph in which each line begins with `prefix`.
std::string lay_out_comment(std::string_view prefix, std::string_view text);

}  // namespace onnxconv::core
