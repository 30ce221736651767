#include "onnxconv/runtime/elementwise.hpp"

#include <algorithm>
#include <cstring>

#include "onnxconv/runtime/strided.hpp"

namespace onnxconv::detail {
namespace {

// Row functions read dense operands, so one that is constant along a row is spread out here first.
class Repeated {
 public:
  static constexpr int64_t capacity = 512;
  static constexpr size_t largest_element = 8;

  const void* spread(const std::byte* element, size_t size, int64_t count) {
    if (std::exchange(source_, element) == element) return bytes_.data();
    if (size == 4) {
      fill<4>(count);
    } else if (size == 8) {
      fill<8>(count);
    } else if (size == 2) {
      fill<2>(count);
    } else {
      fill<1>(count);
    }
    return bytes_.data();
  }

 private:
  template <size_t Size>
  void fill(int64_t count) {
    std::array<std::byte, Size> element;
    std::memcpy(element.data(), source_, Size);
    for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
      std::memcpy(bytes_.data() + i * Size, element.data(), Size);
    }
  }

  alignas(alignment) std::array<std::byte, capacity * largest_element> bytes_;
  const std::byte* source_ = nullptr;
};

template <size_t N>
void apply_broadcast(Context& ctx, RowFunction function, std::span<const Operand> operands,
                     void* result, const Shape& shape, size_t element_size) {
  std::array<Shape, N> strides;
  int64_t piece = Repeated::capacity;
  for (size_t k = 0; k < operands.size(); ++k) {
    strides[k] = broadcast_strides(*operands[k].shape, shape);
    if (operands[k].element_size > Repeated::largest_element) piece = 1;
  }
  const Rows<N> rows(shape, strides);
  const int64_t length = rows.length();
  piece = std::min(piece, length);

  // Threads share elements rather than rows, since there may be a single row.
  constexpr int64_t grain = 64;
  const int64_t total = shape.product();
  ctx.parallel_for(ceil_div(total, grain), 0.15 * grain, [&](int64_t begin, int64_t end) {
    const int64_t first = begin * grain;
    const int64_t last = std::min(end * grain, total);
    std::array<Repeated, N> repeated;
    rows.visit(first / length, ceil_div(last, length), [&](int64_t row, const auto& offsets) {
      const int64_t stop = std::min(length, last - row * length);
      for (int64_t i = std::max<int64_t>(0, first - row * length); i < stop; i += piece) {
        std::array<const void*, N> inputs{};
        for (size_t k = 0; k < operands.size(); ++k) {
          const size_t size = operands[k].element_size;
          const auto* start = static_cast<const std::byte*>(operands[k].data) +
                              static_cast<size_t>(offsets[k] + i * rows.step(k)) * size;
          const bool dense = rows.step(k) == 1 || piece == 1;
          inputs[k] = dense ? start : repeated[k].spread(start, size, piece);
        }
        const size_t offset = static_cast<size_t>(row * length + i) * element_size;
        function(static_cast<std::byte*>(result) + offset, inputs.data(),
                 std::min(piece, stop - i));
      }
    });
  });
}

}  // namespace

Shape broadcast_operands(std::span<const Operand> operands) {
  Shape shape = *operands.front().shape;
  for (const Operand& operand : operands.subspan(1)) {
    shape = broadcast_shapes(shape, *operand.shape);
  }
  return shape;
}

void apply_rows(Context& ctx, RowFunction function, std::span<const Operand> operands, void* result,
                const Shape& shape, size_t element_size) {
  if (shape.product() == 0) return;
  const auto apply = operands.size() <= 2 ? apply_broadcast<2> : apply_broadcast<max_operands>;
  apply(ctx, function, operands, result, shape, element_size);
}

}  // namespace onnxconv::detail
