// What the loops of Loop and Scan need: one step of an input, and the steps of an output.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include "onnxconv/runtime/containers.hpp"

namespace onnxconv {

/// The one length of all the inputs that a loop runs along.
inline int64_t common_length(std::initializer_list<int64_t> lengths) {
  const int64_t first = *lengths.begin();
  for (const int64_t length : lengths) {
    if (length != first)
      fail("cannot scan inputs of lengths ", first, " and ", length, " together");
  }
  return first;
}

/// The length of one sequence of a batch that is padded to `longest`.
inline int64_t unpadded_length(const View<int64_t>& lengths, int64_t index, int64_t longest) {
  const int64_t length = lengths[normalize_index(index, lengths.size())];
  if (length < 0 || length > longest) fail("a sequence length is ", length, ", not 0 to ", longest);
  return length;
}

struct ScanInputOptions {
  int64_t axis = 0;
};

/// The slice at `index` along an axis, without that axis. It is a view where it can be.
template <class T>
View<T> scan_input(Context& ctx, const View<T>& input, int64_t index,
                   ScanInputOptions options = {}) {
  const Shape& whole = input.shape();
  const int axis = normalize_axis(options.axis, whole.size());
  Shape shape = whole.slice(0, axis);
  shape.append(whole.begin() + axis + 1, whole.end());
  const int64_t rows = whole.product(0, axis);
  const int64_t run = whole.product(axis + 1);
  const int64_t start = normalize_index(index, whole[axis]) * run;
  if (rows == 1) return input.part(start, shape);
  Tensor<T> result = ctx.allocate<T>(shape);
  for (int64_t row = 0; row < rows; ++row) {
    std::copy_n(input.data() + row * whole[axis] * run + start, run, result.data() + row * run);
  }
  return result;
}

struct ScanOutputOptions {
  /// Where the axis that counts the steps goes.
  int64_t axis = 0;
  bool reverse = false;
  /// Zeros fill the steps up to this number.
  int64_t padded_to = 0;
  /// The shape of a step, for when there is none.
  Shape step = {};
};

/// Collects one tensor from each iteration, all of one shape.
template <class T>
class ScanOutput {
 public:
  ScanOutput() = default;
  /// Knowing the number of steps saves copies.
  explicit ScanOutput(int64_t expected) : expected_(expected) {}

  void push(Context& ctx, const View<T>& step) {
    if (count_ == 0) step_ = step.shape();
    if (step.shape() != step_) {
      fail("a scan output changes its shape from ", step_, " to ", step.shape());
    }
    const int64_t used = count_ * step.size();
    if (count_ == 0 || used + step.size() > elements_.size()) {
      const int64_t capacity = std::max({expected_, 2 * count_, int64_t{1}});
      Tensor<T> larger = ctx.allocate<T>({capacity, step.size()});
      std::move(elements_.begin(), elements_.begin() + used, larger.begin());
      elements_ = std::move(larger);
    }
    std::copy(step.begin(), step.end(), elements_.begin() + used);
    ++count_;
  }

  /// The steps along a new axis. Call it once.
  View<T> stack(Context& ctx, const ScanOutputOptions& options = {}) {
    const Tensor<T> elements = std::move(elements_);
    const Shape& step = count_ > 0 ? step_ : options.step;
    // Without a step, even the rank may be unknown.
    const int axis =
        count_ == 0 && step.empty() ? 0 : normalize_axis(options.axis, step.size() + 1);
    const int64_t length = std::max(count_, options.padded_to);
    Shape shape = step.slice(0, axis);
    shape.push_back(length);
    shape.append(step.begin() + axis, step.end());
    const int64_t rows = step.product(0, axis);
    const int64_t run = step.product(axis);
    if (count_ > 0 && count_ == length && rows == 1 && !options.reverse) {
      return elements.part(0, shape);
    }

    Tensor<T> result = ctx.filled<T>(shape, T{});
    for (int64_t i = 0; i < count_; ++i) {
      const int64_t place = options.reverse ? count_ - 1 - i : i;
      for (int64_t row = 0; row < rows; ++row) {
        std::copy_n(elements.data() + (i * rows + row) * run, run,
                    result.data() + (row * length + place) * run);
      }
    }
    return result;
  }

 private:
  int64_t expected_ = 0;
  int64_t count_ = 0;
  Shape step_;
  Tensor<T> elements_;
};

}  // namespace onnxconv
