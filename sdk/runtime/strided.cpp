#include "onnxconv/runtime/strided.hpp"

#include <algorithm>

namespace onnxconv {
namespace {

// Stands in for any element of its size.
template <class Word>
struct [[gnu::may_alias]] Plain {
  Word bits;
};

template <class T>
void copy_row(const T* from, int64_t step, T* to, int64_t length) {
  if (step == 1) {
    std::copy_n(from, length, to);
  } else if (step == 0) {
    std::fill_n(to, length, *from);
  } else {
    for (int64_t i = 0; i < length; ++i) {
      to[i] = from[i * step];
    }
  }
}

template <class Word>
void copy_rows(Context& ctx, const void* from, void* to, const Rows<1>& rows) {
  const auto* source = static_cast<const Plain<Word>*>(from);
  auto* target = static_cast<Plain<Word>*>(to);
  const int64_t length = rows.length();
  const double cost = 5 + 0.2 * static_cast<double>(length);
  ctx.parallel_for(rows.count(), cost, [&](int64_t begin, int64_t end) {
    rows.visit(begin, end, [&](int64_t row, const auto& offsets) {
      copy_row(source + offsets[0], rows.step(0), target + row * length, length);
    });
  });
}

}  // namespace

void copy_strided_bytes(Context& ctx, const void* from, const Shape& strides, void* to,
                        const Shape& shape, size_t element_size) {
  const auto copy = element_size == 1   ? copy_rows<uint8_t>
                    : element_size == 2 ? copy_rows<uint16_t>
                    : element_size == 4 ? copy_rows<uint32_t>
                                        : copy_rows<uint64_t>;
  copy(ctx, from, to, Rows<1>(shape, {strides}));
}

}  // namespace onnxconv
