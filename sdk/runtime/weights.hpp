// Access to a model's weights file. The generated code knows every offset, so nothing is parsed.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <utility>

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
    /// Whether tables follow those bytes, whose sizes the file itself gives.
    bool has_tables = false;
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

  /// The bytes from `offset` on.
  View<uint8_t> rest(size_t offset) const;

  /// Reads a byte of each page, so that the system has them in memory.
  void touch() const;

 private:
  const void* find(size_t offset, size_t size) const;

  std::shared_ptr<const void> storage_;
  std::span<const std::byte> data_;
};

/// Reads a weight of strings, each stored as its length in 8 bytes and then its text.
Tensor<std::string> unpack_strings(const View<uint8_t>& packed, const Shape& shape);

/// What the loader does with a member of the weights, whose type it does not know.
struct WeightType {
  /// Makes a view of the file there, or an absent one if `file` is null.
  void (*place)(void* member, const WeightFile* file, size_t offset, const Shape& shape);
  void (*destroy)(void* member);
};

template <class Member>
inline constexpr WeightType weight_type{
    [](void* member, const WeightFile* file, size_t offset, const Shape& shape) {
      using T = typename Member::Element;
      if (file == nullptr) {
        new (member) Member();
      } else if constexpr (std::is_same_v<T, std::string>) {
        new (member) Member(unpack_strings(file->rest(offset), shape));
      } else {
        new (member) Member(file->tensor<T>(offset, shape));
      }
    },
    [](void* member) { std::destroy_at(static_cast<Member*>(member)); }};

enum class Stored : uint8_t {
  plainly,
  /// At its offset lie, as int64, its real offset, its rank and its dims.
  as_table,
  /// It is worked out from the others.
  nowhere,
};

/// A shape in a constant table. Lists of their own would be many equal objects, which GCC compares
/// with each other.
struct StoredShape {
  constexpr StoredShape(std::initializer_list<int64_t> list) : rank(list.size()) {
    std::copy(list.begin(), list.end(), dims.begin());
  }

  std::array<int64_t, max_rank> dims{};
  size_t rank;
};

/// One member of a model's struct `Weights`. ONNXCONV_WEIGHT gives the first two fields.
struct WeightRow {
  size_t member;
  const WeightType* type;
  size_t offset;
  StoredShape shape;
  Stored stored = Stored::plainly;
};

#define ONNXCONV_WEIGHT(member) \
  offsetof(Weights, member), &onnxconv::weight_type<decltype(std::declval<Weights>().member)>

/// All that loading needs. The rows must cover the struct, whose own constructor and destructor
/// never run: with thousands of members, they would take minutes to compile.
struct WeightLayout {
  WeightFile::Signature signature;
  size_t size;
  std::span<const WeightRow> rows;
  void (*derive)(Context& ctx, void* weights);
};

/// Makes a model's struct of weights in the context's memory. The last share destroys it. The
/// layout must outlive that.
Buffer load_weights(Context& ctx, WeightFile file, const WeightLayout& layout);

#if !defined(ONNXCONV_BARE)
/// The same, on the heap.
Buffer load_weights(WeightFile file, const WeightLayout& layout);
#endif

/// The file behind what `load_weights` gave.
const WeightFile& file_of(const Buffer& weights, const WeightLayout& layout);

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

}  // namespace onnxconv
