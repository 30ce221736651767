// A model's inputs and outputs in a folder.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "sdk/driver/data/value_files.hpp"
#include "sdk/driver/runner/converted.hpp"
#include "sdk/driver/runner/stray_files.hpp"

namespace onnxconv::driver {

/// The inputs that the folder has a file for. Checks their element types, and that no file is
/// left over.
Values read_given_inputs(const Converted& model, const std::filesystem::path& folder,
                         Holding holding = Holding::inputs);
/// All the inputs. Only an optional one may lack its file.
std::vector<Datum> read_inputs(const Converted& model, const std::filesystem::path& folder,
                               Holding holding = Holding::inputs);
bool has_npy_inputs(const Converted& model, const std::filesystem::path& folder);

/// The outputs that the folder has a file for.
Values read_given_outputs(const Converted& model, const std::filesystem::path& folder);
/// All the outputs.
std::vector<Datum> read_outputs(const Converted& model, const std::filesystem::path& folder);
/// An output that cannot be a NAME.npy becomes an output_K.pb, with a note on standard error.
void write_outputs(const Converted& model, const std::vector<Datum>& outputs,
                   const std::filesystem::path& folder, bool as_npy);

}  // namespace onnxconv::driver
