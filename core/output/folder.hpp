// Writing a generated folder, and checking one.
#pragma once

#include <string>
#include <vector>

#include "core/output/changes.hpp"

namespace onnxconv::core {

/// Brings the folder and the weights up to date. If that fails, both stay as they were. Edited
/// files are overwritten or removed only with `force`, and foreign ones never.
void write_folder(const Generated& generated, const Destination& destination, bool force);

/// Refuses a place for weights that holds a file which onnxconv did not write.
void refuse_foreign_weights(const std::filesystem::path& file);

/// Refuses a place that holds a file without the `mark` that ours would have.
void refuse_file_without(const std::filesystem::path& file, std::string_view mark);

struct Staleness {
  /// A line for each file that write_folder would change.
  std::vector<std::string> differences;
  /// The folder has no weights, as in a checkout that leaves them out, and none were named.
  bool weights_unchecked = false;
};

Staleness check_folder(const Generated& generated, const Destination& destination);

}  // namespace onnxconv::core
