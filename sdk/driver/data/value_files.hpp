// The values in a folder: NAME.npy by their names, or input_K.pb and output_K.pb by their places.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/ir/graph.hpp"
#include "sdk/driver/data/arrays.hpp"

namespace onnxconv::driver {

/// Values by their names in a model.
using Values = std::map<std::string, Datum>;

/// NAME.npy, with `_` for each slash, backslash and control character of the name.
std::filesystem::path npy_file(const std::filesystem::path& folder, std::string_view name);

/// `numbered` or NAME.npy, whichever exists. Refuses both at once.
std::optional<std::filesystem::path> find_value_file(const std::filesystem::path& numbered,
                                                     std::string_view name);

/// Reads a file of either format.
Datum read_value_file(const std::filesystem::path& file, const core::Type& type = {});

}  // namespace onnxconv::driver
