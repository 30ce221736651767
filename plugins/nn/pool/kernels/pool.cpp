// Each row of the result takes two steps: the input rows under its windows are reduced to one line,
// and then the window slides along that line.
#include "onnxconv/kernels/pool.hpp"

#include <bit>
#include <utility>

#include "onnxconv/kernels/reducers.hpp"
#include "onnxconv/kernels/transpose.hpp"
#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::pooling {
namespace {

// Reduces several rows at a time into a line, so that the line is rarely read back.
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
    if (count_ == 5) combine<5>();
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
  std::array<const T*, 5> rows_{};
  size_t count_ = 0;
};

// Steps through the rows of the result. Finding the input rows under each anew would take longer
// than reducing them, if they are short.
class RowCursor {
 public:
  // `planes` has room for `most_planes` numbers.
  RowCursor(const Windows& windows, bool count_pads, int64_t row, int64_t* planes)
      : windows_(windows),
        count_pads_(count_pads),
        down_(windows.rank > 1 ? windows.axes[windows.rank - 2] : single_row),
        planes_(planes),
        plane_(row / down_.output),
        row_(row % down_.output) {
    find_planes();
  }

  // A plane is made of the last two axes. This is how many a window can cover.
  static int64_t most_planes(const Windows& windows) {
    int64_t count = 1;
    for (int i = 0; i + 2 < windows.rank; ++i) {
      count *= min_dim(windows.axes[i].kernel, windows.axes[i].input);
    }
    return count;
  }

  // Calls `visit` with the number of each input row under this one, and then goes on to the next.
  // Gives what the axes before the last contribute to an average's divisor.
  template <class Visit>
  int64_t advance(const Visit& visit) {
    if (row_ == down_.output) {
      row_ = 0;
      ++plane_;
      find_planes();
    }
    const int64_t start = down_.source(row_, 0);
    const Clipped taps = clip_positions(start, down_.dilation, down_.kernel, down_.input);
    for (int64_t i = 0; i < plane_count_; ++i) {
      for (int64_t k = taps.skipped; k < taps.skipped + taps.count; ++k) {
        visit(planes_[i] * down_.input + start + k * down_.dilation);
      }
    }
    const bool counts_more = count_pads_ && windows_.rank > 1;
    const int64_t rows = counts_more ? windows_.divisor(windows_.rank - 2, row_, true) : taps.count;
    ++row_;
    return max_dim(plane_divisor_ * rows, 1);
  }

 private:
  static constexpr ConvAxis single_row{.input = 1, .output = 1};

  void find_planes() {
    const int axes = std::max(windows_.rank - 2, 0);
    plane_count_ = 0;
    windows_.visit_taps(plane_, axes, [&](int64_t, int64_t i) { planes_[plane_count_++] = i; });
    plane_divisor_ = 1;
    for (int64_t i = axes - 1, rest = plane_; i >= 0; rest /= windows_.axes[i--].output) {
      plane_divisor_ *=
          windows_.divisor(static_cast<int>(i), rest % windows_.axes[i].output, count_pads_);
    }
  }

  const Windows& windows_;
  bool count_pads_;
  ConvAxis down_;
  int64_t* planes_;
  int64_t plane_;
  int64_t row_;
  int64_t plane_count_ = 0;
  int64_t plane_divisor_ = 1;
};

template <int... Lane>
simd::Floats even_lanes(const float* from, std::integer_sequence<int, Lane...> /*lanes*/) {
  using Vector [[gnu::vector_size(sizeof(simd::Floats))]] = float;
  const auto low = std::bit_cast<Vector>(simd::Floats::load(from));
  const auto high = std::bit_cast<Vector>(simd::Floats::load(from + simd::Floats::size));
  return std::bit_cast<simd::Floats>(__builtin_shufflevector(low, high, (2 * Lane)...));
}

// Copies every `stride`-th element. It may read two vectors past the last.
template <class T>
void thin_out(const T* from, int64_t stride, int64_t count, T* to) {
  if constexpr (simd::width<T> > 1) {
    if (stride == 2) {
      return simd::sweep<T>(0, count, [=](auto at) {
        at.store(to, even_lanes(from + 2 * at.offset,
                                std::make_integer_sequence<int, simd::width<T>>()));
      });
    }
  }
  for (int64_t i = 0; i < count; ++i) {
    to[i] = from[i * stride];
  }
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
    // A vector that is read across two that were just written stalls, so several lines are
    // reduced before the first slides.
    const int64_t batch = by_windows() ? std::clamp<int64_t>(2048 / size, 1, most_lines) : 1;
    const Tensor<T> scratch = ctx.filled<T>({ctx.threads(), by_windows() ? 2 : 1, batch, size},
                                            Reducer::template start<T>);
    const auto planes =
        ctx.allocate<int64_t>({ctx.threads(), RowCursor::most_planes(windows_) + 8});
    const double cost = 20 + 0.2 * static_cast<double>(size);
    ctx.parallel_for(result.size() / row_size, cost, [&](int64_t begin, int64_t end, int thread) {
      T* const lines = scratch.data() + thread * scratch.shape().product(1);
      RowCursor cursor(windows_, count_pads_, begin, &planes[thread * planes.dim(1)]);
      std::array<T, most_lines> divisors{};
      for (; begin < end; begin += batch) {
        const int64_t count = std::min(batch, end - begin);
        T* const y = result.data() + begin * row_size;
        for (int64_t i = 0; i < count; ++i) {
          divisors[i] = reduce_rows(x, cursor, lines + i * size);
        }
        if (!by_windows()) {
          slide_channels(lines, divisors[0], y);
          continue;
        }
        T* const totals = lines + batch * size;
        for (int64_t i = 0; i < count; ++i) {
          slide_windows(lines + i * size, totals + i * size);
        }
        for (int64_t i = 0; i < count; ++i) {
          keep_windows(totals + i * size, divisors[i], y + i * row_size);
        }
      }
    });
    return result;
  }

 private:
  static constexpr int64_t most_lines = 8;

  // Without channels, windows go side by side in vectors, over a line that includes the pads.
  bool by_windows() const { return windows_.inner == 1; }
  int64_t padded_length() const {
    if (!by_windows()) return last_.input;
    return max_dim(last_.before + last_.input, last_.covered()) + 2 * simd::width<T>;
  }

  // Gives the row's share of an average's divisor.
  [[gnu::flatten]] T reduce_rows(const T* x, RowCursor& cursor, T* line) const {
    const int64_t length = last_.input * windows_.inner;
    RowReducer<Reducer, T> rows(by_windows() ? line + last_.before : line, length);
    const int64_t divisor = cursor.advance([&](int64_t i) { rows.add(x + i * length); });
    rows.flush();
    return static_cast<T>(divisor);
  }

  template <class Step, class Count>
  static simd::Vector<T> reduce_taps(Step at, const T* first, Count count, int64_t step) {
    if (count == 0) return Reducer::template start<T>;
    simd::Vector<T> total = at.load(first);
    const int64_t taps = count;
#pragma GCC unroll 4
    for (int64_t k = 1; k < taps; ++k) {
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

  // Reduces a window at each of a vector's positions, whether or not the stride meets it.
  void slide_windows(const T* line, T* totals) const {
    const ConvAxis axis = last_;
    const int64_t step = max_dim(simd::width<T>, axis.stride);
    const auto slide = [=](auto kernel) {
      for (simd::WholeStep at{0}; at.offset <= (axis.output - 1) * axis.stride; at.offset += step) {
        at.store(totals, reduce_taps(at, line, kernel, axis.dilation));
      }
    };
    // The loop over a few taps costs more than they do, unless it is unrolled.
    if (axis.kernel == 2) return slide(std::integral_constant<int64_t, 2>());
    if (axis.kernel == 3) return slide(std::integral_constant<int64_t, 3>());
    if (axis.kernel == 5) return slide(std::integral_constant<int64_t, 5>());
    slide(axis.kernel);
  }

  void keep_windows(const T* totals, T divisor, T* y) const {
    const ConvAxis& axis = last_;
    if (axis.stride > 1) thin_out(totals, axis.stride, axis.output, y);
    const T* kept = axis.stride > 1 ? y : totals;
    if (divisors_.present()) {
      simd::sweep<T>(0, axis.output, [=, counts = divisors_.data()](auto at) {
        at.store(y, at.load(kept) / (at.load(counts, 1) * divisor));
      });
    } else if (kept != y) {
      simd::sweep<T>(0, axis.output, [=](auto at) { at.store(y, at.load(kept)); });
    }
  }

  const Windows& windows_;
  const ConvAxis& last_;
  bool count_pads_;
  // For an average: what the last axis contributes to each window's divisor.
  Tensor<T> divisors_;
};

// Short rows cost more to set up than to reduce. If windows overlap much, that outweighs two
// transposes.
bool repays_channels_last(const Shape& x, const Windows& windows) {
  const ConvAxis& down = windows.axes[0];
  return x.size() == 4 && x[1] >= 16 && x[3] <= 32 && down.kernel >= 3 * down.stride;
}

}  // namespace

template <class T>
View<T> pool(Context& ctx, const View<T>& x, Kind kind, const PoolOptions& options) {
  const Windows windows(x.shape(), options);
  if (!options.channels_last && repays_channels_last(x.shape(), windows)) {
    PoolOptions turned = options;
    turned.channels_last = true;
    const View<T> y = pool(ctx, transpose(ctx, x, {0, 2, 3, 1}), kind, turned);
    return transpose(ctx, y, {0, 3, 1, 2});
  }
  if (kind == Kind::max)
    return Pooler<reducers::Max, T>(ctx, windows, kind, false).run(ctx, x.data());
  return Pooler<reducers::Sum, T>(ctx, windows, kind, options.count_pads).run(ctx, x.data());
}

template View<float> pool(Context&, const View<float>&, Kind, const PoolOptions&);
template View<double> pool(Context&, const View<double>&, Kind, const PoolOptions&);

}  // namespace onnxconv::pooling
