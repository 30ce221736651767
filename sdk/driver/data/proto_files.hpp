// Inputs and outputs in the files of ONNX's test data: input_K.pb and output_K.pb.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/ir/graph.hpp"
#include "sdk/driver/data/arrays.hpp"

namespace onnx {
class TensorProto;
}

namespace onnxconv::driver {

/// `kind` is "input" or "output".
std::filesystem::path data_file(const std::filesystem::path& folder, std::string_view kind,
                                size_t index);

/// The file does not say which message it holds, so `type` must.
Datum read_datum(const std::filesystem::path& file, const core::Type& type);

void write_datum(const std::filesystem::path& file, const Datum& datum, bool optional,
                 const std::string& name);

void to_proto(const Array& array, onnx::TensorProto& proto);

}  // namespace onnxconv::driver
