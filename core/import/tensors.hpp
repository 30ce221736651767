// Turns ONNX's tensors into constants, whichever way they are stored.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "core/files.hpp"
#include "core/ir/graph.hpp"

namespace onnx {
class SparseTensorProto;
class TensorProto;
}  // namespace onnx

namespace onnxconv::core {

class TensorReader {
 public:
  /// External data is looked for beside `file`, and refused if that is empty.
  TensorReader(Model& model, std::filesystem::path file) : model_(model), file_(std::move(file)) {}

  /// The constant may point into `tensor`, which must outlive it.
  Value* read(const onnx::TensorProto& tensor);
  Value* read(const onnx::SparseTensorProto& sparse);

  /// The model's file, and those of the external data so far.
  std::vector<std::filesystem::path> files() const;

  /// Whether the tensor's external data is in a file that was refused for an earlier one.
  bool lacks_file_of(const onnx::TensorProto& tensor) const;

 private:
  Value* read_unnamed(const onnx::TensorProto& tensor);
  Value* from_bytes(const Type& type, const MappedFile& data);
  MappedFile external_data(const onnx::TensorProto& tensor, size_t expected_size);
  std::filesystem::path locate(const std::string& location) const;

  Model& model_;
  std::filesystem::path file_;
  std::map<std::string, MappedFile> mapped_;
};

/// Elements narrower than a byte, as ONNX and the weights file pack them: the first in the low
/// bits.
std::string pack_elements(std::span<const std::byte> elements, int bits);

}  // namespace onnxconv::core
