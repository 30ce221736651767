// Any function of one 8-bit code, as a table.
#pragma once

#include <cstdint>
#include <type_traits>

#include "onnxconv/kernels/instruction_sets.hpp"
#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// The table has an entry for each of the 256 patterns of bits.
template <class Code, class Entry>
Tensor<Entry> look_up(Context& ctx, View<Code> x, const View<Entry>& table) {
  if (table.size() != 256) fail("a table of codes cannot have ", table.size(), " entries");
  Tensor<Entry> result;
  if constexpr (std::is_same_v<Code, Entry>) {
    result = ctx.reuse(x);
  } else {
    result = ctx.allocate<Entry>(x.shape());
  }
  ctx.parallel_for(x.size(), 0.15, [&](int64_t begin, int64_t end) {
    simd::Instructions::look_up(reinterpret_cast<const uint8_t*>(x.data()) + begin, end - begin,
                                reinterpret_cast<const uint8_t*>(table.data()),
                                reinterpret_cast<uint8_t*>(result.data()) + begin);
  });
  return result;
}

}  // namespace onnxconv
