// Reading a model's file.
#pragma once

#include <filesystem>
#include <memory>

namespace onnx {
class ModelProto;
}

namespace onnxconv::core {

/// Parses ONNX text if the name ends in .onnxtxt, and the binary format otherwise. Says what a file
/// is instead, if it is one of the things that get mistaken for a model.
std::shared_ptr<onnx::ModelProto> read_model_file(const std::filesystem::path& file);

}  // namespace onnxconv::core
