// Access to a model's weights file. The generated code knows every offset, so nothing is parsed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>

#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/loading.hpp"

namespace onnxconv {

/// The bytes of a weights file, checked against their checksum and against the code that is about
/// to read them.
class WeightFile {
 public:
  /// What the code expects of its file.
  struct Signature {
    std::string_view fingerprint;
    size_t data_size;
  };

  WeightFile(const std::string& path, Loading loading, const Signature& signature);
  /// Borrows the file's bytes, which must start at a multiple of 64.
  WeightFile(std::span<const std::byte> bytes, const Signature& signature);

  /// The tensor that starts `offset` bytes after the header.
  template <class T>
  View<T> tensor(size_t offset, const Shape& shape) const {
    const auto size = static_cast<size_t>(checked_size(shape)) * sizeof(T);
    return View<T>(static_cast<const T*>(find(offset, size)), shape);
  }

  /// Reads a byte of each page, so that the system has them in memory.
  void touch() const;

 private:
  const void* find(size_t offset, size_t size) const;

  std::shared_ptr<const void> storage_;
  std::span<const std::byte> data_;
};

/// Makes a model's struct of weights in the context's memory. The last share destroys it.
template <class Weights>
Buffer load_weights(Context& ctx, WeightFile file) {
  Buffer buffer = ctx.allocate<std::byte>({sizeof(Weights)}).buffer();
  new (buffer.data()) Weights(ctx, std::move(file));
  buffer.destroy_with([](void* p, size_t) { std::destroy_at(static_cast<Weights*>(p)); }, 1);
  return buffer;
}

#if !defined(ONNXCONV_BARE)
/// The same, on the heap.
template <class Weights>
Buffer load_weights(WeightFile file) {
  Context ctx;
  return load_weights<Weights>(ctx, std::move(file));
}
#endif

/// Widens a weight whose elements take `Width` bits in the file to a byte for each.
template <class T, int Width>
Tensor<T> unpack(Context& ctx, const View<uint8_t>& packed, const Shape& shape) {
  Tensor<T> result = ctx.allocate<T>(shape);
  if (ceil_div(result.size() * Width, 8) != packed.size()) fail("no packed tensor of ", shape);
  for (int64_t i = 0; i < result.size(); ++i) {
    result[i] = T::from_bits(bit_field(packed.data(), i, Width));
  }
  return result;
}

/// Reads a weight of strings, each stored as its length in 8 bytes and then its text.
Tensor<std::string> unpack_strings(const View<uint8_t>& packed, const Shape& shape);

}  // namespace onnxconv
