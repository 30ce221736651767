// An elementwise function that a kernel applies to its results while they are still in the cache.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "onnxconv/runtime/simd.hpp"
#include "onnxconv/runtime/tensor.hpp"

namespace onnxconv {

/// It is made from a name such as `relu`, or from a generic lambda without captures. The function
/// gets the result, and then its channel's number from each list: `{leaky_relu, slopes}`. If
/// each list has one number, that serves all channels.
class Activation {
 public:
  static constexpr size_t most_lists = 3;

  Activation() = default;
  /// The lists must outlive it.
  template <class Function, class... Lists>
    requires(!std::is_same_v<Function, Activation> && sizeof...(Lists) <= most_lists)
  Activation([[maybe_unused]] Function function, const Lists&... lists)
      : apply_(&apply<Function, sizeof...(Lists), true>), lists_{lists.data()...} {
    if constexpr (sizeof...(Lists) > 0) {
      if (std::max({lists.size()...}) == 1 && std::min({lists.size()...}) == 1) return;
      apply_ = &apply<Function, sizeof...(Lists), false>;
      channels_ = std::min({lists.size()...});
    }
  }

  explicit operator bool() const { return apply_ != nullptr; }

  /// Fails unless each list has a number for so many channels.
  void check(int64_t channels) const {
    if (channels > channels_) fail(channels_, " numbers do not suit ", channels, " channels");
  }

  /// For the channels from `channel` on.
  Activation from(int64_t channel) const {
    Activation later = *this;
    later.first_ += channel;
    return later;
  }

  /// Applies the function, if there is one, in place to `rows` rows that start `stride` apart. Each
  /// holds `columns` channels, from `channel` on.
  void operator()(float* data, int64_t rows, int64_t columns, int64_t stride,
                  int64_t channel = 0) const {
    if (apply_ != nullptr) apply_({data, rows, columns, stride, first_ + channel}, lists_);
  }

 private:
  using Pointers = std::array<const float*, most_lists>;
  struct Block {
    float* data;
    int64_t rows;
    int64_t columns;
    int64_t stride;
    int64_t channel;
  };

  // With `IsUniform`, each list is one number.
  template <class Function, size_t Count, bool IsUniform>
  [[gnu::flatten]] static void apply(const Block& block, const Pointers& lists) {
    using simd::Floats;
    auto [data, rows, columns, stride, channel] = block;
    if (IsUniform && stride == columns) columns *= std::exchange(rows, 1);
    std::array<float, most_lists> numbers{};
    for (size_t k = 0; IsUniform && k < Count; ++k) {
      numbers[k] = *lists[k];
    }
    const auto compute = [numbers, pointers = lists, first = channel](int64_t i, const float* row,
                                                                      const auto& load) {
      return [&]<size_t... K>(std::index_sequence<K...>) {
        return Floats(Function{}(
            load(row + i), (IsUniform ? Floats(numbers[K]) : load(pointers[K] + first + i))...));
      }(std::make_index_sequence<Count>{});
    };
    for (; rows > 0; --rows, data += stride) {
      int64_t i = 0;
      for (; i + Floats::size <= columns; i += Floats::size) {
        compute(i, data, [](const float* from) { return Floats::load(from); }).store(data + i);
      }
      if (i == columns) continue;
      const auto load_rest = [rest = columns - i](const float* from) {
        return Floats::load(from, rest, 1);
      };
      compute(i, data, load_rest).store(data + i, columns - i);
    }
  }

  void (*apply_)(const Block&, const Pointers&) = nullptr;
  Pointers lists_ = {};
  int64_t channels_ = INT64_MAX;
  int64_t first_ = 0;
};

}  // namespace onnxconv
