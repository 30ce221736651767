// Converts runs of elements from one numeric type to another.
#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxconv/runtime/numbers.hpp"

namespace onnxconv {

/// These go a vector at a time. They round to the nearest value, ties to even.
void convert_run(const Float16* from, float* to, int64_t count);
void convert_run(const BFloat16* from, float* to, int64_t count);
void convert_run(const float* from, Float16* to, int64_t count);
void convert_run(const float* from, BFloat16* to, int64_t count);

/// Any other pair of types converts as by static_cast.
template <class From, class To>
void convert_run(const From* from, To* to, int64_t count) {
  std::transform(from, from + count, to,
                 [](Compute<From> value) { return static_cast<To>(value); });
}

}  // namespace onnxconv
