// ONNX's test-data layout: a model beside folders test_data_set_K of inputs and outputs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sdk/driver/data/comparison.hpp"

namespace onnxconv::driver {

/// The model files of the cases at `path`: a model, its folder, or a folder above cases.
std::vector<std::filesystem::path> find_cases(const std::filesystem::path& path);

/// None, if the model has no test data.
std::vector<std::filesystem::path> find_data_sets(const std::filesystem::path& model);

/// What the data.json of a case, or of one of its data sets, may say.
struct CaseSettings {
  Tolerance tolerance;
  /// For the conversion, as on the command line.
  std::vector<std::string> options;
};

/// `settings`, changed by the folder's data.json if it has one.
CaseSettings read_settings(const std::filesystem::path& folder, CaseSettings settings);

}  // namespace onnxconv::driver
