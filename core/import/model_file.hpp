// Reading a model's file.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

namespace onnx {
class ModelProto;
}

namespace onnxconv::core {

struct ModelFile {
  ModelFile(std::filesystem::path path, std::optional<std::string_view> bytes = std::nullopt)
      : path(std::move(path)), bytes(bytes) {}

  std::filesystem::path path;
  /// For a model in memory, which the path only names.
  std::optional<std::string_view> bytes;
};

/// Parses ONNX text if the name ends in .onnxtxt, and the binary format otherwise. Says what a file
/// is instead, if it is one of the things that get mistaken for a model.
std::shared_ptr<onnx::ModelProto> read_model_file(const ModelFile& file);

}  // namespace onnxconv::core
