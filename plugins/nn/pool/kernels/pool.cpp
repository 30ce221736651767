// Each row of the result takes two steps: the input rows under its windows are reduced to one line,
// and then the window slides along that line.
#include "onnxconv/kernels/pool.hpp"

#include "onnxconv/kernels/reducers.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::pooling {
namespace {

// Reduces up to four rows at a time into a line, so that the line is rarely read back.
template <class Reducer, class T>
class RowReducer {
 public:
  RowReducer(T* line, int64_t length) : line_(line), length_(length) {}

  void add(const T* row) {
    if (count_ == rows_.size()) flush();
    rows_[count_++] = row;
  }

  // Leaves the reduction of all rows so far in the line.
  void flush() {
    if (count_ == 0) std::fill_n(line_, length_, Reducer::template start<T>);
    if (count_ == 1) combine<1>();
    if (count_ == 2) combine<2>();
    if (count_ == 3) combine<3>();
    if (count_ == 4) combine<4>();
    rows_[0] = line_;
    count_ = 1;
  }

 private:
  template <size_t Count>
  void combine() const {
    simd::sweep<T>(0, length_, [rows = rows_, line = line_](auto at) {
      auto total = at.load(rows[0]);
#pragma GCC unroll 4
      for (size_t i = 1; i < Count; ++i) {
        total = Reducer::step(total, at.load(rows[i]));
      }
      at.store(line, total);
    });
  }

  T* line_;
  int64_t length_;
  std::array<const T*, 4> rows_{};
  size_t count_ = 0;
};

template <class Reducer, class T>
class Pooler {
 public:
  Pooler(const Windows& windows, bool average, bool count_pads)
      : windows_(windows),
        last_(windows.axes[windows.rank - 1]),
        average_(average),
        count_pads_(count_pads) {}

  View<T> run(Context& ctx, const T* x) const {
    Tensor<T> result = ctx.allocate<T>(windows_.shape);
    if (result.size() == 0) return result;
    const int64_t row_size = last_.output * windows_.inner;
    // Rounded up to whole cache lines, which threads must not share.
    const int64_t line_size = 16 * ceil_div(padded_length() * windows_.inner, 16);
    const Tensor<T> lines = ctx.filled<T>({ctx.threads(), line_size}, Reducer::template start<T>);
    const double cost = 20 + 0.2 * static_cast<double>(line_size);
    ctx.parallel_for(result.size() / row_size, cost, [&](int64_t begin, int64_t end, int thread) {
      for (int64_t row = begin; row < end; ++row) {
        pool_row(x, row, lines.data() + thread * line_size, result.data() + row * row_size);
      }
    });
    return result;
  }

 private:
  // Without channels, windows go side by side in vectors, over a line that includes the pads.
  bool by_windows() const { return windows_.inner == 1; }
  int64_t padded_length() const {
    if (!by_windows()) return last_.input;
    return max_dim(last_.before + last_.input, last_.covered()) + simd::width<T>;
  }

  void pool_row(const T* x, int64_t row, T* line, T* y) const {
    const int64_t length = last_.input * windows_.inner;
    RowReducer<Reducer, T> rows(by_windows() ? line + last_.before : line, length);
    windows_.visit_taps(row, windows_.rank - 1, [&](int64_t i) { rows.add(x + i * length); });
    rows.flush();
    const int64_t divisor = average_ ? row_divisor(row) : 1;
    if (by_windows()) {
      slide_windows(line, divisor, y);
    } else {
      slide_channels(line, divisor, y);
    }
  }

  int64_t row_divisor(int64_t row) const {
    int64_t divisor = 1;
    for (int i = windows_.rank - 2; i >= 0; --i) {
      divisor *= windows_.axes[i].divisor(row % windows_.axes[i].output, count_pads_);
      row /= windows_.axes[i].output;
    }
    return divisor;
  }

  T window_divisor(int64_t result, int64_t divisor) const {
    return static_cast<T>(max_dim(divisor * last_.divisor(result, count_pads_), 1));
  }

  template <class Step>
  static simd::Vector<T> reduce_taps(Step at, const T* first, int64_t count, int64_t step) {
    if (count == 0) return Reducer::template start<T>;
    simd::Vector<T> total = at.load(first);
    for (int64_t k = 1; k < count; ++k) {
      total = Reducer::step(total, at.load(first + k * step));
    }
    return total;
  }

  void slide_channels(const T* line, int64_t divisor, T* y) const {
    const int64_t channels = windows_.inner;
    const int64_t step = last_.dilation * channels;
    for (int64_t i = 0; i < last_.output; ++i, y += channels) {
      const Taps taps = last_.taps(i);
      const T* first = line + taps.first * channels;
      const T count = average_ ? window_divisor(i, divisor) : 1;
      simd::sweep<T>(0, channels, [=, average = average_](auto at) {
        const simd::Vector<T> total = reduce_taps(at, first, taps.count, step);
        at.store(y, average ? total / count : total);
      });
    }
  }

  // Reduces a window at each of a vector's positions, and keeps those that the stride meets.
  void slide_windows(const T* line, int64_t divisor, T* y) const {
    const Axis axis = last_;
    const int64_t kept = ceil_div(simd::width<T>, axis.stride);
    const simd::WholeStep whole{0};
    std::array<T, simd::width<T>> totals;
    for (int64_t i = 0; i < axis.output; i += kept) {
      const T* first = line + i * axis.stride;
      whole.store(totals.data(), reduce_taps(whole, first, axis.kernel, axis.dilation));
      for (int64_t k = 0; k < min_dim(kept, axis.output - i); ++k) {
        y[i + k] = totals[k * axis.stride];
      }
    }
    for (int64_t i = 0; average_ && i < axis.output; ++i) {
      y[i] /= window_divisor(i, divisor);
    }
  }

  const Windows& windows_;
  const Axis& last_;
  bool average_;
  bool count_pads_;
};

}  // namespace

template <class T>
View<T> pool(Context& ctx, const View<T>& x, Kind kind, const PoolOptions& options) {
  const Windows windows(x.shape(), options);
  if (kind == Kind::max) return Pooler<reducers::Max, T>(windows, false, false).run(ctx, x.data());
  const Pooler<reducers::Sum, T> sums(windows, kind == Kind::average, options.count_pads);
  return sums.run(ctx, x.data());
}

template View<float> pool(Context&, const View<float>&, Kind, const PoolOptions&);
template View<double> pool(Context&, const View<double>&, Kind, const PoolOptions&);

}  // namespace onnxconv::pooling
