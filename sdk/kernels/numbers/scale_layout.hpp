// Which scale and zero point each element of a quantized tensor has.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

struct QuantizeOptions {
  /// The axis along which the scale changes, if there are several.
  int64_t axis = 1;
  /// How many steps along that axis share a scale. With 0, the scales are a vector along it.
  int64_t block_size = 0;
  /// Whether a float8 result that overflows becomes the largest value.
  bool saturate = true;
};

namespace detail {

/// Cuts a tensor into runs of elements that share one scale, or take consecutive ones.
class ScaleLayout {
 public:
  /// Fails unless the scales fit the data, and the zero points the scales.
  ScaleLayout(const Shape& data, const Shape& scales, int64_t zero_points,
              const QuantizeOptions& options);

  struct Run {
    int64_t start;
    int64_t count;
    int64_t first_scale;
  };

  int64_t runs() const { return rows_ * runs_in_row_; }
  int64_t longest_run() const { return run_length_; }
  bool run_shares_scale() const { return shared_; }

  Run run(int64_t index) const {
    const int64_t row = index / runs_in_row_;
    const int64_t place = index % runs_in_row_;
    const int64_t start = place * run_length_;
    return {row * row_length_ + start, min_dim(run_length_, row_length_ - start),
            row * row_scale_step_ + place / runs_per_step_ * scale_step_};
  }

 private:
  int64_t rows_ = 1;
  int64_t row_length_ = 0;
  int64_t run_length_ = 0;
  int64_t runs_in_row_ = 0;
  bool shared_ = true;
  // The first scale moves on by scale_step_ after every runs_per_step_ runs.
  int64_t runs_per_step_ = 1;
  int64_t scale_step_ = 0;
  int64_t row_scale_step_ = 0;
};

// Everything is a parameter, so that the compiler knows that no store changes it.
template <class Result, class T, class Scale, class Zero, class Function>
void map_scaled_run(Result* __restrict result, const T* x, int64_t count, const Scale* scales,
                    const Zero* zeros, bool shared, Function function) {
  if (shared) {
    const Scale scale = *scales;
    const Zero zero = zeros != nullptr ? *zeros : Zero{};
    for (int64_t i = 0; i < count; ++i) {
      result[i] = function(x[i], scale, zero);
    }
  } else if (zeros != nullptr) {
    for (int64_t i = 0; i < count; ++i) {
      result[i] = function(x[i], scales[i], zeros[i]);
    }
  } else {
    for (int64_t i = 0; i < count; ++i) {
      result[i] = function(x[i], scales[i], Zero{});
    }
  }
}

/// `function(element, its scale, its zero point)` for each element. `zeros` may be left out.
template <class Result, class T, class Scale, class Zero, class Function>
Tensor<Result> map_scaled(Context& ctx, const View<T>& x, const View<Scale>& scales,
                          const View<Zero>& zeros, const QuantizeOptions& options,
                          Function function) {
  const ScaleLayout layout(x.shape(), scales.shape(),
                           zeros.present() ? zeros.size() : scales.size(), options);
  Tensor<Result> result = ctx.allocate<Result>(x.shape());
  const double cost = 0.3 * static_cast<double>(layout.longest_run());
  ctx.parallel_for(layout.runs(), cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const ScaleLayout::Run run = layout.run(i);
      map_scaled_run(result.data() + run.start, x.data() + run.start, run.count,
                     scales.data() + run.first_scale,
                     zeros.present() ? zeros.data() + run.first_scale : nullptr,
                     layout.run_shares_scale(), function);
    }
  });
  return result;
}

}  // namespace detail
}  // namespace onnxconv
