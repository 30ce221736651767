// Matrix products in the compiler's vectors, for any type of number. Floats have a driver of their
// own, and come here only if their matrices are too small for it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/matrix_batch.hpp"
#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/intrinsics.hpp"
#include "onnxconv/runtime/lanes.hpp"

namespace onnxconv::detail {

/// T has no sign if it is an integer, so that overflow wraps. The rows of `a` must be dense.
template <class T>
class LaneProduct {
 public:
  LaneProduct(const MatrixBatch& batch, const View<T>& a, const View<T>& b, T* c)
      : m_(batch), a_(a.data()), b_(b.data()), b_size_(b.size()), c_(c) {}

  void run(Context& ctx) const {
    if (m_.b_depth_stride == 1 && std::min(m_.rows, m_.columns) <= 2) {
      multiply_by_dots(ctx);
    } else if (m_.columns <= lanes) {
      multiply_by_panels<1>(ctx);
    } else {
      multiply_by_panels<simd::vector_bytes == 64 ? 4 : 2>(ctx);
    }
  }

  /// An item of work is one panel for one band of rows, which stays in the cache for the next
  /// panel.
  template <int Vectors>
  void multiply_by_panels(Context& ctx) const {
    constexpr int64_t width = Vectors * lanes;
    const int64_t panels = ceil_div(m_.columns, width);
    const int64_t band = tile_rows * ceil_div(m_.rows, tile_rows * ceil_div(m_.rows, 256));
    const int64_t bands = ceil_div(m_.rows, band);
    const auto first_row = [&](int64_t item) {
      return item / panels / bands * m_.rows + item / panels % bands * band;
    };
    const Tensor<T> scratch = ctx.allocate<T>({ctx.threads(), m_.depth, width});
    const double cost = 20 + 0.2 * Vectors * static_cast<double>(band * m_.depth);
    const auto multiply = [&](int64_t begin, int64_t end, int thread) {
      const T* const limit = c_ + first_row(end) * m_.columns;
      int64_t index = begin / panels / bands;
      int64_t row = begin / panels % bands * band;
      int64_t column = begin % panels * width;
      for (int64_t item = begin; item < end; ++item) {
        const int64_t rows = std::min(band, m_.rows - row);
        const Panel panel = panel_at(m_.offset(index, m_.b_strides) + column * m_.b_column_stride,
                                     std::min(width, m_.columns - column), width, rows,
                                     scratch.data() + thread * m_.depth * width);
        multiply_rows<Vectors>(a_ + m_.offset(index, m_.a_strides) + row * m_.depth, rows, panel,
                               c_ + (index * m_.rows + row) * m_.columns + column, limit);
        column = column + width < m_.columns ? column + width : 0;
        if (column == 0) row = row + band < m_.rows ? row + band : 0;
        if (column == 0 && row == 0) ++index;
      }
    };
    ctx.parallel_for(m_.batch.product() * bands * panels, cost, multiply);
  }

 private:
  using Vector = simd::Lanes<T>;
  static constexpr int64_t lanes = simd::lane_count<T>;
  static constexpr int tile_rows = 6;

  static Vector multiply_add(Vector a, Vector b, Vector c) {
#if defined(__AVX512F__)
    if constexpr (std::is_same_v<T, double>) return _mm512_fmadd_pd(a, b, c);
#elif defined(__FMA__)
    if constexpr (std::is_same_v<T, double>) return _mm256_fmadd_pd(a, b, c);
#endif
    return a * b + c;
  }

  static T dot(const T* a, const T* b, int64_t count) {
    Vector even{};
    Vector odd{};
    int64_t k = 0;
    for (; k + 2 * lanes <= count; k += 2 * lanes) {
      even = multiply_add(simd::load_lanes(a + k), simd::load_lanes(b + k), even);
      odd = multiply_add(simd::load_lanes(a + k + lanes), simd::load_lanes(b + k + lanes), odd);
    }
    even += odd;
    auto sum = wrapping(T{0});
    for (int i = 0; k > 0 && i < lanes; ++i) {
      sum += even[i];
    }
    for (; k < count; ++k) {
      sum += wrapping(a[k]) * b[k];
    }
    return static_cast<T>(sum);
  }

  // With one or two rows or columns, packing would take longer than the product.
  void multiply_by_dots(Context& ctx) const {
    m_.visit_dots(ctx, [this](int64_t left, int64_t right, int64_t result) {
      c_[result] = dot(a_ + left, b_ + right, m_.depth);
    });
  }

  // A few columns of the right operand, as rows of whole vectors.
  struct Panel {
    const T* data;
    int64_t stride;
    int64_t columns;
  };

  // Reads the columns where they lie if few rows need them, and otherwise copies them together.
  Panel panel_at(int64_t start, int64_t columns, int64_t width, int64_t rows, T* scratch) const {
    const int64_t stride = m_.b_depth_stride;
    const bool has_vectors =
        m_.b_column_stride == 1 && start + (m_.depth - 1) * stride + width <= b_size_;
    if (has_vectors && (rows <= 2 * tile_rows || stride <= width)) {
      return {b_ + start, stride, columns};
    }
    for (int64_t k = 0; k < m_.depth; ++k) {
      const T* const from = b_ + start + k * stride;
      T* const to = scratch + k * width;
      for (int64_t j = 0; has_vectors && j < width; j += lanes) {
        simd::store_lanes(simd::load_lanes(from + j), to + j);
      }
      for (int64_t j = 0, step = m_.b_column_stride; !has_vectors && j < width; ++j) {
        to[j] = j < columns ? from[j * step] : T{0};
      }
    }
    return {scratch, width, columns};
  }

  // A vector may spill into what is written later, as long as it stays below `limit`.
  template <int Rows, int Vectors>
  void multiply_tile(const T* a, const Panel panel, T* c, const T* limit) const {
    const int64_t depth = m_.depth;
    const int64_t stride = m_.columns;
    Vector sums[Rows][Vectors]{};  // NOLINT(*-c-arrays): a template would drop the attribute
    const T* b = panel.data;
    for (int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 6
      for (int i = 0; i < Rows; ++i) {
        const Vector factor = simd::repeat_in_lanes(a[i * depth + k]);
#pragma GCC unroll 4
        for (int j = 0; j < Vectors; ++j) {
          const Vector row = simd::load_lanes(b + k * panel.stride + j * lanes);
          sums[i][j] = multiply_add(factor, row, sums[i][j]);
        }
      }
    }
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) {
        const int64_t count = panel.columns - j * lanes;
        const int64_t place = i * stride + j * lanes;
        if (count >= lanes || (Vectors == 1 && place + lanes <= limit - c)) {
          simd::store_lanes(sums[i][j], c + place);
        } else if (count > 0) {
          simd::store_lanes(sums[i][j], c + place, count);
        }
      }
    }
  }

  template <int Vectors>
  void multiply_rows(const T* a, int64_t rows, const Panel& panel, T* c, const T* limit) const {
    int64_t row = 0;
    const auto take = [&]<int Rows>(std::integral_constant<int, Rows>) {
      for (; row + Rows <= rows; row += Rows) {
        multiply_tile<Rows, Vectors>(a + row * m_.depth, panel, c + row * m_.columns, limit);
      }
    };
    take(std::integral_constant<int, tile_rows>());
    take(std::integral_constant<int, 2>());
    take(std::integral_constant<int, 1>());
  }

  MatrixBatch m_;
  const T* a_;
  const T* b_;
  int64_t b_size_;
  T* c_;
};

}  // namespace onnxconv::detail
