#include "onnxconv/kernels/fourier.hpp"

#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>

#include "onnxconv/runtime/eigen.hpp"

#include <unsupported/Eigen/FFT>

namespace onnxconv::detail {
namespace {

using Complex = std::complex<double>;

// Eigen keeps a plan on the heap for each length. So each thread keeps its own from call to call,
// and forgets them before signals of ever new lengths can pile them up.
void eigen_fft(const Complex* from, Complex* to, int64_t length) {
  constexpr int most_plans = 16;
  thread_local Eigen::FFT<double> fft;
  thread_local IntList<most_plans> lengths;
  if (length == 1) {  // which crashes Eigen 3.4
    *to = *from;
    return;
  }
  if (std::find(lengths.begin(), lengths.end(), length) == lengths.end()) {
    if (lengths.size() == most_plans) {
      fft.impl().clear();
      lengths = {};
    }
    lengths.push_back(length);
  }
  fft.fwd(to, from, length);
}

// Eigen's time for each element grows with the prime factors of the length.
bool has_large_factor(int64_t length) {
  for (int64_t factor = 2; factor < 32; ++factor) {
    while (length % factor == 0) {
      length /= factor;
    }
  }
  return length > 1;
}

// The forward transform of one length. For an awkward length it is Bluestein's: a convolution with
// a chirp, by transforms whose length is a power of two.
class Transform {
 public:
  Transform(Context& ctx, int64_t length) : length_(length), room_(length) {
    if (!has_large_factor(length)) return;
    room_ = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length - 1)));
    chirp_ = ctx.allocate<Complex>({length});
    filter_ = ctx.allocate<Complex>({room_});
    const Tensor<Complex> taps = ctx.filled<Complex>({room_}, 0);
    for (int64_t i = 0; i < length; ++i) {
      const auto half_turns = static_cast<double>(i * i % (2 * length)) / length;
      chirp_[i] = std::polar(1.0, -std::numbers::pi * half_turns);
      taps[i] = taps[(room_ - i) % room_] = std::conj(chirp_[i]) / static_cast<double>(room_);
    }
    eigen_fft(taps.data(), filter_.data(), room_);
  }

  // The elements that each of the two buffers must have.
  int64_t room() const { return room_; }

  // Overwrites the signal.
  void apply(Complex* signal, Complex* spectrum) const {
    if (!chirp_.present()) return eigen_fft(signal, spectrum, length_);
    for (int64_t i = 0; i < room_; ++i) {
      signal[i] = i < length_ ? signal[i] * chirp_[i] : 0;
    }
    eigen_fft(signal, spectrum, room_);
    // Between two conjugations, a forward transform is an inverse one.
    for (int64_t i = 0; i < room_; ++i) {
      signal[i] = std::conj(spectrum[i] * filter_[i]);
    }
    eigen_fft(signal, spectrum, room_);
    for (int64_t i = 0; i < length_; ++i) {
      spectrum[i] = std::conj(spectrum[i]) * chirp_[i];
    }
  }

 private:
  int64_t length_;
  int64_t room_;
  Tensor<Complex> chirp_;
  Tensor<Complex> filter_;
};

// For each line, calls `load(line, signal)`, transforms, and calls `store(line, spectrum)`.
template <class Load, class Store>
void transform_lines(Context& ctx, int64_t lines, int64_t length, const Load& load,
                     const Store& store) {
  if (lines == 0) return;
  const Transform transform(ctx, length);
  const int64_t room = transform.room();
  const Tensor<Complex> buffers = ctx.allocate<Complex>({ctx.threads(), 2, room});
  ctx.parallel_for(lines, 15.0 * room, [&](int64_t begin, int64_t end, int thread) {
    Complex* signal = buffers.data() + thread * 2 * room;
    for (int64_t line = begin; line < end; ++line) {
      load(line, signal);
      transform.apply(signal, signal + room);
      store(line, signal + room);
    }
  });
}

Complex read_signal(const double* number, int64_t parts) {
  return {number[0], parts == 2 ? number[1] : 0};
}

void write(Complex value, double* number, int64_t parts) {
  number[0] = value.real();
  if (parts == 2) number[1] = value.imag();
}

void check_signal(const Shape& shape) {
  if (shape.size() < 2 || (shape.back() != 1 && shape.back() != 2)) {
    fail("a signal's last dim must be 1 (real) or 2 (complex), but its shape is ", shape);
  }
}

void check_length(int64_t length) {
  constexpr int64_t longest = 1 << 27;  // Eigen counts in ints
  if (length < 1 || length > longest) {
    fail("a Fourier transform's length is ", length, ", but must be from 1 to ", longest);
  }
}

}  // namespace

ONNXCONV_SHARED Tensor<double> dft(Context& ctx, const View<double>& x, const DftOptions& options) {
  check_signal(x.shape());
  const int axis = normalize_axis(options.axis, x.rank());
  if (axis == x.rank() - 1)
    fail("DFT cannot run along the last axis, which holds a number's parts");
  const bool to_real = options.inverse && options.onesided;
  const int64_t given = x.dim(axis);
  const int64_t length = options.length.value_or(to_real ? 2 * (given - 1) : given);
  check_length(length);
  Shape shape = x.shape();
  shape[axis] = options.onesided && !options.inverse ? length / 2 + 1 : length;
  shape.back() = to_real ? 1 : 2;
  Tensor<double> y = ctx.allocate<double>(shape);

  const int64_t inner = shape.product(axis + 1, x.rank() - 1);
  const int64_t parts = x.dim(-1);
  const int64_t used = std::min(given, to_real ? length / 2 + 1 : length);
  const auto position = [&](int64_t line, int64_t size) {
    return line / inner * size * inner + line % inner;
  };
  const auto load = [&](int64_t line, Complex* signal) {
    const double* from = x.data() + position(line, given) * parts;
    std::fill(signal + used, signal + length, 0);
    for (int64_t i = 0; i < used; ++i) {
      const Complex value = read_signal(from + i * inner * parts, parts);
      signal[i] = options.inverse ? std::conj(value) / static_cast<double>(length) : value;
      if (to_real && i > 0) signal[length - i] = std::conj(signal[i]);
    }
  };
  const auto store = [&](int64_t line, const Complex* spectrum) {
    double* to = y.data() + position(line, shape[axis]) * shape.back();
    for (int64_t i = 0; i < shape[axis]; ++i) {
      write(options.inverse ? std::conj(spectrum[i]) : spectrum[i], to + i * inner * shape.back(),
            shape.back());
    }
  };
  transform_lines(ctx, shape.product(0, axis) * inner, length, load, store);
  return y;
}

ONNXCONV_SHARED Tensor<double> stft(Context& ctx, const View<double>& x, const View<double>& window,
                                    const StftOptions& options) {
  // PyTorch leaves out the last axis of a real signal.
  const Shape shape = x.rank() == 2 ? Shape{x.dim(0), x.dim(1), 1} : x.shape();
  check_signal(shape);
  const int64_t length = options.length.value_or(window.present() ? window.size() : shape[1]);
  check_length(length);
  if (window.present() && window.shape() != Shape{length}) {
    fail("STFT has a window of ", window.shape(), " for frames of ", length);
  }
  if (shape.size() != 3 || options.step < 1 || length > shape[1]) {
    fail("STFT cannot cut ", x.shape(), " into frames of ", length, " at steps of ", options.step);
  }
  const int64_t frames = (shape[1] - length) / options.step + 1;
  const int64_t bins = options.onesided ? length / 2 + 1 : length;
  Tensor<double> y = ctx.allocate<double>({shape[0], frames, bins, 2});

  const int64_t parts = shape[2];
  const auto load = [&](int64_t line, Complex* signal) {
    const int64_t start = line / frames * shape[1] + line % frames * options.step;
    for (int64_t i = 0; i < length; ++i) {
      signal[i] =
          read_signal(x.data() + (start + i) * parts, parts) * (window.present() ? window[i] : 1);
    }
  };
  const auto store = [&](int64_t line, const Complex* spectrum) {
    for (int64_t i = 0; i < bins; ++i) {
      write(spectrum[i], y.data() + (line * bins + i) * 2, 2);
    }
  };
  transform_lines(ctx, shape[0] * frames, length, load, store);
  return y;
}

}  // namespace onnxconv::detail
