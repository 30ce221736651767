// Cleaning up after a command that is interrupted or crashes, and so runs no destructors.
#pragma once

#include <filesystem>

namespace onnxconv::driver {

/// Returns in a copy of this process, which must have no other thread. The original waits, and then
/// ends as the copy did. If a signal ends either, it first kills all that the copy has started.
///
/// The copy has a TMPDIR of its own. That is removed in any case, and so is the result: a new
/// folder in `place`, for files that are to be renamed into it.
std::filesystem::path supervise(
    const std::filesystem::path& place = std::filesystem::temp_directory_path());

}  // namespace onnxconv::driver
