// The record, in a generated folder, of the files that onnxconv wrote there.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>

namespace onnxconv::core {

/// Pairs of a path in the folder and a stamp of what it holds. While a folder is being changed, a
/// path has two: the old and the new.
using Manifest = std::set<std::pair<std::string, std::string>>;

inline constexpr std::string_view manifest_path = "onnxconv/manifest.txt";
/// The stamp of a weights file, which does not change with retraining.
inline constexpr std::string_view weights_stamp = "weights";

/// A hash that is the same for either kind of line end.
std::string stamp_of(std::string_view text);

std::string print_manifest(const Manifest& manifest);
/// Refuses a damaged line, and a path that could lead out of the folder.
Manifest parse_manifest(std::string_view text);

}  // namespace onnxconv::core
