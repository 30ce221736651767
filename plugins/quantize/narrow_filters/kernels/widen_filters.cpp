#include "onnxconv/kernels/widen_filters.hpp"

#include "onnxconv/kernels/instruction_sets.hpp"
#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/kernels/prefetch.hpp"

namespace onnxconv {
namespace {

using simd::Floats;

constexpr int vectors = panel_width / Floats::size;

// One block of a panel: the inputs from `first` up to `end`.
template <bool Nibbles, class T>
[[gnu::flatten]] void widen_block(const T* codes, int64_t first, int64_t end, const float* scales,
                                  const uint8_t* zeros, float* to) {
  constexpr float middle = sizeof(T) > 1 ? 0 : Nibbles ? 8 : 128;
  std::array<Floats, vectors> scale;
  std::array<Floats, vectors> zero;
  simd::unrolled<vectors>([&](int64_t v) {
    scale[v] = scales != nullptr ? Floats::load(scales + v * Floats::size) : 1.0F;
    zero[v] = zeros != nullptr ? simd::load_floats(zeros + v * Floats::size) : middle;
  });
  for (int64_t input = first; input < end; ++input) {
    const T* from = codes + (Nibbles ? input / 2 : input) * panel_width;
    prefetch(from, 2048);
    simd::unrolled<vectors>([&](int64_t v) {
      Floats code;
      if constexpr (Nibbles) {
        const simd::Int32s pairs = simd::Instructions::widen(from + v * Floats::size);
        code = simd::to_floats(simd::shift_down(pairs, static_cast<int>(input & 1) * 4) & 15);
      } else {
        code = simd::load_floats(from + v * Floats::size);
      }
      ((code - zero[v]) * scale[v]).store(to + input * panel_width + v * Floats::size);
    });
  }
}

}  // namespace

template <class T>
Tensor<float> widen_filters(Context& ctx, const View<T>& codes, const WidenOptions& options) {
  const int64_t in_code = sizeof(T) == 1 && options.bits == 4 ? 2 : 1;
  const int64_t rows = codes.dim(-2);
  const int64_t inputs = options.inputs > 0 ? options.inputs : rows * in_code;
  const int64_t block_size = options.block_size > 0 ? options.block_size : max_dim(inputs, 1);
  const int64_t blocks = ceil_div(inputs, block_size);
  const int64_t panels = codes.shape().product(0, codes.rank() - 2);
  const auto fits = [&](const auto& list) {
    return !list.present() || list.size() == panels * blocks * panel_width;
  };
  if (codes.dim(-1) != panel_width || ceil_div(inputs, in_code) != rows || !fits(options.scales) ||
      !fits(options.zero_points)) {
    fail("filters packed as ", codes.shape(), " do not suit their scales or ", inputs, " inputs");
  }
  Shape shape = codes.shape();
  shape[shape.size() - 2] = inputs;
  Tensor<float> filters = ctx.allocate<float>(shape);
  auto widen = widen_block<false, T>;
  if constexpr (sizeof(T) == 1) widen = in_code == 2 ? widen_block<true, T> : widen;
  ctx.parallel_for(panels, static_cast<double>(inputs), [&](int64_t begin, int64_t end) {
    for (int64_t panel = begin; panel < end; ++panel) {
      for (int64_t block = 0; block < blocks; ++block) {
        const auto entry = [&](const auto& list) {
          return list.present() ? list.data() + (panel * blocks + block) * panel_width : nullptr;
        };
        widen(codes.data() + panel * rows * panel_width, block * block_size,
              min_dim((block + 1) * block_size, inputs), entry(options.scales),
              entry(options.zero_points), filters.data() + panel * inputs * panel_width);
      }
    }
  });
  return filters;
}

template Tensor<float> widen_filters(Context&, const View<uint8_t>&, const WidenOptions&);
template Tensor<float> widen_filters(Context&, const View<Float16>&, const WidenOptions&);
template Tensor<float> widen_filters(Context&, const View<BFloat16>&, const WidenOptions&);

}  // namespace onnxconv
