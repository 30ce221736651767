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

// Copies every `stride`-th element.
template <class T>
void thin_out(const T* from, int64_t stride, int64_t count, T* to) {
  const auto copy = [=](auto step) {
    for (int64_t i = 0; i < count; ++i) {
      to[i] = from[i * step];
    }
  };
  // The compiler vectorises a constant step.
  if (stride == 2) return copy(std::integral_constant<int64_t, 2>());
  copy(stride);
}

template <class Reducer, class T>
class Pooler {
 public:
  Pooler(Context& ctx, const Windows& windows, Kind kind, bool count_pads)
      : windows_(windows), last_(windows.last()), count_pads_(count_pads) {
    if (kind != Kind::average) return;
    divisors_ = ctx.allocate<T>({last_.output});
    for (int64_t i = 0; i < last_.output; ++i) {
      divisors_[i] = static_cast<T>(max_dim(windows.divisor(windows.rank - 1, i, count_pads), 1));
    }
  }

  View<T> run(Context& ctx, const T* x) const {
    Tensor<T> result = ctx.allocate<T>(windows_.shape);
    if (result.size() == 0) return result;
    const int64_t row_size = last_.output * windows_.inner;
    // Rounded up to whole cache lines, which threads must not share.
    const int64_t size = 16 * ceil_div(padded_length() * windows_.inner, 16);
    const Tensor<T> scratch =
        ctx.filled<T>({ctx.threads(), by_windows() ? 2 : 1, size}, Reducer::template start<T>);
    const double cost = 20 + 0.2 * static_cast<double>(size);
    ctx.parallel_for(result.size() / row_size, cost, [&](int64_t begin, int64_t end, int thread) {
      T* line = scratch.data() + thread * scratch.shape().product(1);
      for (int64_t row = begin; row < end; ++row) {
        T* y = result.data() + row * row_size;
        reduce_rows(x, row, line);
        if (by_windows()) {
          slide_windows(line, line + size, row_divisor(row), y);
        } else {
          slide_channels(line, row_divisor(row), y);
        }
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

  void reduce_rows(const T* x, int64_t row, T* line) const {
    const int64_t length = last_.input * windows_.inner;
    RowReducer<Reducer, T> rows(by_windows() ? line + last_.before : line, length);
    windows_.visit_taps(row, windows_.rank - 1,
                        [&](int64_t, int64_t i) { rows.add(x + i * length); });
    rows.flush();
  }

  // What the axes before the last contribute to an average's divisor.
  T row_divisor(int64_t row) const {
    int64_t divisor = 1;
    for (int i = windows_.rank - 2; divisors_.present() && i >= 0; --i) {
      divisor *= windows_.divisor(i, row % windows_.axes[i].output, count_pads_);
      row /= windows_.axes[i].output;
    }
    return static_cast<T>(max_dim(divisor, 1));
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

  void slide_channels(const T* line, T divisor, T* y) const {
    const int64_t channels = windows_.inner;
    const int64_t step = last_.dilation * channels;
    const bool average = divisors_.present();
    for (int64_t i = 0; i < last_.output; ++i, y += channels) {
      const int64_t start = last_.source(i, 0);
      const Clipped taps = clip_positions(start, last_.dilation, last_.kernel, last_.input);
      const T* first =
          line + min_dim(start + taps.skipped * last_.dilation, last_.input) * channels;
      const T count = average ? divisors_[i] * divisor : 1;
      simd::sweep<T>(0, channels, [=](auto at) {
        const simd::Vector<T> total = reduce_taps(at, first, taps.count, step);
        at.store(y, average ? total / count : total);
      });
    }
  }

  // Reduces a window at each of a vector's positions, and keeps those that the stride meets.
  void slide_windows(const T* line, T* totals, T divisor, T* y) const {
    const ConvAxis axis = last_;
    const int64_t step = max_dim(simd::width<T>, axis.stride);
    for (simd::WholeStep at{0}; at.offset <= (axis.output - 1) * axis.stride; at.offset += step) {
      at.store(totals, reduce_taps(at, line, axis.kernel, axis.dilation));
    }
    if (axis.stride > 1) thin_out(totals, axis.stride, axis.output, y);
    const T* kept = axis.stride > 1 ? y : totals;
    if (divisors_.present()) {
      simd::sweep<T>(0, axis.output, [=, counts = divisors_.data()](auto at) {
        at.store(y, at.load(kept) / (at.load(counts, 1) * divisor));
      });
    } else if (kept != y) {
      std::copy_n(kept, axis.output, y);
    }
  }

  const Windows& windows_;
  const ConvAxis& last_;
  bool count_pads_;
  // For an average: what the last axis contributes to each window's divisor.
  Tensor<T> divisors_;
};

}  // namespace

template <class T>
View<T> pool(Context& ctx, const View<T>& x, Kind kind, const PoolOptions& options) {
  const Windows windows(x.shape(), options);
  if (kind == Kind::max)
    return Pooler<reducers::Max, T>(ctx, windows, kind, false).run(ctx, x.data());
  return Pooler<reducers::Sum, T>(ctx, windows, kind, options.count_pads).run(ctx, x.data());
}

template View<float> pool(Context&, const View<float>&, Kind, const PoolOptions&);
template View<double> pool(Context&, const View<double>&, Kind, const PoolOptions&);

}  // namespace onnxconv::pooling
