// Expected outputs from ONNX Runtime or ONNX's reference implementation.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace onnxconv::testing {

/// Adds outputs to data sets that lie beside a model.onnx, from the cache or from one Python
/// process. Gives for each why it has none, or an empty string.
std::vector<std::string> add_references(const std::vector<std::filesystem::path>& data_sets);

}  // namespace onnxconv::testing
