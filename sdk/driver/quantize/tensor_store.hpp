// The large tensors of all the trial models, in one file of external data.
#pragma once

#include <onnx/onnx_pb.h>

#include <filesystem>
#include <fstream>
#include <mutex>
#include <string_view>
#include <vector>

namespace onnxconv::driver::quantize {

using Shape = std::vector<int64_t>;

class TensorStore {
 public:
  /// Models that use its tensors must lie in `folder` too.
  explicit TensorStore(const std::filesystem::path& folder);

  /// Moves a tensor's raw data into the file, if it is large. Any thread may call it.
  void take(onnx::TensorProto& tensor);
  /// A tensor without a name.
  onnx::TensorProto add(int32_t element, const Shape& shape, std::string_view bytes);
  onnx::TensorProto add(const Shape& shape, const float* numbers);

  uintmax_t size() const { return size_; }

 private:
  std::mutex mutex_;
  std::filesystem::path path_;
  std::ofstream file_;
  uintmax_t size_ = 0;
};

}  // namespace onnxconv::driver::quantize
