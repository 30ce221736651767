// Converting a model to a folder, as the command and the library both do it.
#pragma once

#include <exception>
#include <string>
#include <vector>

#include "core/import/model_file.hpp"
#include "sdk/driver/options/shared_options.hpp"

namespace onnxconv::driver {

/// All the options that `convert_to_folder` reads.
std::vector<OptionGroup> folder_groups();

/// Writes or checks the folder of --output.
void convert_to_folder(const core::ModelFile& model, const Arguments& arguments,
                       const Listener& listener);

/// What to tell the user of an exception: a line for each problem.
std::string describe_failure(const std::exception& error);

}  // namespace onnxconv::driver
