#include "onnxconv/kernels/cast.hpp"

#if defined(__F16C__)
#include <immintrin.h>
#endif

namespace onnxconv::detail {

void cast_run(const Float16* from, float* to, int64_t count, CastOptions options) {
#if defined(__F16C__)
  for (; count >= 8; from += 8, to += 8, count -= 8) {
    _mm256_storeu_ps(to, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
  }
#endif
  cast_run<Float16, float>(from, to, count, options);
}

void cast_run(const float* from, Float16* to, int64_t count, CastOptions options) {
#if defined(__F16C__)
  for (; count >= 8; from += 8, to += 8, count -= 8) {
    const __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(from), _MM_FROUND_TO_NEAREST_INT);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), halves);
  }
#endif
  cast_run<float, Float16>(from, to, count, options);
}

}  // namespace onnxconv::detail
