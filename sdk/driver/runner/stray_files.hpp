// Files of values that would have no effect.
#pragma once

#include <filesystem>

#include "sdk/driver/runner/converted.hpp"

namespace onnxconv::driver {

enum class Holding {
  /// Outputs may lie beside them.
  inputs,
  /// So may the values in between, and the inputs that --from cuts off.
  all_values
};

/// Refuses a folder that has a value for something that the model does not take, and says what
/// would make it take that.
void refuse_stray_files(const Converted& model, const std::filesystem::path& folder,
                        Holding holding);

}  // namespace onnxconv::driver
