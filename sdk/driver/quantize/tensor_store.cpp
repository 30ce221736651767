#include "sdk/driver/quantize/tensor_store.hpp"

#include <cstring>

#include "core/error.hpp"
#include "core/ir/graph.hpp"

namespace onnxconv::driver::quantize {

TensorStore::TensorStore(const std::filesystem::path& folder)
    : path_(folder / "tensors"), file_(path_, std::ios::binary) {}

void TensorStore::take(onnx::TensorProto& tensor) {
  // ONNX's inference reads shapes and axes only from the model itself.
  constexpr size_t least_bytes = 1024;
  constexpr size_t alignment = 64;
  const size_t length = tensor.raw_data().size();
  if (length < least_bytes) return;
  const std::lock_guard lock(mutex_);
  for (const auto& [key, text] : {std::pair{"location", path_.filename().string()},
                                  {"offset", std::to_string(size_)},
                                  {"length", std::to_string(length)}}) {
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(text);
  }
  const std::string padding(-length % alignment, 0);
  if (!(file_ << tensor.raw_data() << padding).flush()) {
    core::refuse("cannot write {}: {}", path_.string(), std::strerror(errno));
  }
  size_ += length + padding.size();
  tensor.set_data_location(onnx::TensorProto::EXTERNAL);
  // Clearing would keep the memory.
  delete tensor.release_raw_data();
}

onnx::TensorProto TensorStore::add(int32_t element, const Shape& shape, std::string_view bytes) {
  onnx::TensorProto tensor;
  tensor.set_data_type(element);
  tensor.mutable_dims()->Assign(shape.begin(), shape.end());
  tensor.mutable_raw_data()->assign(bytes);
  take(tensor);
  return tensor;
}

onnx::TensorProto TensorStore::add(const Shape& shape, const float* numbers) {
  const size_t count = core::fixed_type(core::element::float32, shape).count();
  return add(core::element::float32, shape,
             {reinterpret_cast<const char*>(numbers), count * sizeof(float)});
}

}  // namespace onnxconv::driver::quantize
