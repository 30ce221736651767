// NumPy's .npz files, which stand for a folder of .npy files.
#pragma once

#include <filesystem>

namespace onnxconv::apps {

/// The path itself or, for an .npz file, a new folder of that name under `scratch` with its arrays.
std::filesystem::path folder_of_values(const std::filesystem::path& path,
                                       const std::filesystem::path& scratch);

}  // namespace onnxconv::apps
