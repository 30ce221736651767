// Converting in another process, so that a plugin that crashes or hangs fails only its own model.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "sdk/driver/runner/converted.hpp"

namespace onnxconv::driver {

struct Attempt {
  Converted model{};
  /// Why there is no model.
  std::string failure{};
  bool crashed = false;
};

/// Calls `convert(i, weights)` for each i below `count`, for at most `seconds` each unless that
/// is 0. The weights go into `folder`. It stops early once they take 200 MB.
std::vector<Attempt> convert_apart(
    size_t count, const std::filesystem::path& folder, int seconds,
    const std::function<Converted(size_t, const std::filesystem::path&)>& convert);

}  // namespace onnxconv::driver
