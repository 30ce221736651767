#include "onnxconv/kernels/reduce.hpp"

#include "onnxconv/runtime/sweep.hpp"

namespace onnxconv::reducers {
namespace {

// Writes exp(x - shift) for one value of `outer`, with one shift for each line.
template <class T>
void shifted_powers(const T* x, const T* shifts, const Lines& lines, T* y) {
  if (lines.inner == 1) {
    const T shift = *shifts;
    return simd::sweep<T>(0, lines.length,
                          [&](auto at) { at.store(y, simd::exp(at.load(x) - shift)); });
  }
  for (int64_t k = 0; k < lines.length; ++k, x += lines.inner, y += lines.inner) {
    simd::sweep<T>(0, lines.inner,
                   [&](auto at) { at.store(y, simd::exp(at.load(x) - at.load(shifts))); });
  }
}

template <class T>
View<T> log_sum_exp_of(Context& ctx, const T* x, const Lines& lines) {
  const Tensor<T> shifts = reduce_lines<Max>(ctx, x, lines);
  std::replace_if(shifts.begin(), shifts.end(), [](T shift) { return std::isinf(shift); }, T{0});
  const int64_t size = lines.length * lines.inner;
  const Tensor<T> powers = ctx.allocate<T>({lines.outer, size});
  ctx.parallel_for(lines.outer, 0.3 * static_cast<double>(size), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      shifted_powers(x + i * size, shifts.data() + i * lines.inner, lines,
                     powers.data() + i * size);
    }
  });
  Tensor<T> result = reduce_lines<Sum>(ctx, powers.data(), lines);
  std::transform(result.begin(), result.end(), shifts.begin(), result.begin(),
                 [](T sum, T shift) { return std::log(sum) + shift; });
  return result;
}

}  // namespace

ONNXCONV_SHARED Plan::Plan(const Shape& input, const ReduceOptions& options) {
  const int rank = input.size();
  const bool all = options.axes.empty() && !options.noop_with_empty_axes;
  const Shape flags = all ? Shape::filled(rank, 1) : named_axes(options.axes, rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (flags[axis] == 0 || options.keep_dims) shape.push_back(flags[axis] == 0 ? input[axis] : 1);
  }
  int64_t inner = 1;
  for (int axis = rank - 1; axis >= 0;) {
    int64_t length = 1;
    for (; axis >= 0 && (flags[axis] != 0 || input[axis] == 1); --axis) {
      length *= input[axis];
    }
    if (length != 1) passes[pass_count++] = {input.product(0, axis + 1), length, inner};
    reduced *= length;
    if (axis >= 0) inner *= input[axis--];
  }
  if (pass_count == 0) passes[pass_count++] = {1, 1, inner};
}

ONNXCONV_SHARED View<float> log_sum_exp(Context& ctx, const float* x, const Lines& lines) {
  return log_sum_exp_of(ctx, x, lines);
}

ONNXCONV_SHARED View<double> log_sum_exp(Context& ctx, const double* x, const Lines& lines) {
  return log_sum_exp_of(ctx, x, lines);
}

}  // namespace onnxconv::reducers
