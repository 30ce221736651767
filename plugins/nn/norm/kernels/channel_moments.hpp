// The two passes of a normalization by channel: measuring each channel, and rescaling it. Both see
// the tensor as lines, one for each channel of each sample, and exist for float and double.
#pragma once

#include "onnxconv/runtime/context.hpp"
#include "onnxconv/runtime/lines.hpp"

namespace onnxconv::channel_norm {

/// The size, mean and sum of squared deviations of a set of numbers.
struct Moments {
  double count = 0;
  double mean = 0;
  double squares = 0;

  /// Takes in another set.
  void add(const Moments& other) {
    if (other.count == 0) return;
    const double gap = other.mean - mean;
    const double share = other.count / (count + other.count);
    squares += other.squares + gap * gap * count * share;
    mean += gap * share;
    count += other.count;
  }
  double variance() const { return squares / count; }
};

/// `(x - mean) * factor + bias`, with one entry for each line.
template <class T>
struct Rescaling {
  Rescaling(Context& ctx, int64_t lines)
      : mean(ctx.allocate<T>({lines})),
        factor(ctx.allocate<T>({lines})),
        bias(ctx.allocate<T>({lines})) {}

  Tensor<T> mean;
  Tensor<T> factor;
  Tensor<T> bias;
};

template <class T>
Tensor<Moments> measure(Context& ctx, const T* x, const Lines& lines);

template <class T>
View<T> rescale(Context& ctx, View<T> x, const Lines& lines, const Rescaling<T>& rescaling);

/// Fails unless a parameter has `count` elements.
template <class T>
void check_size(const char* name, const View<T>& parameter, int64_t count) {
  if (parameter.size() != count) {
    fail("the ", name, " has the shape ", parameter.shape(), ", but needs ", count, " elements");
  }
}

}  // namespace onnxconv::channel_norm
