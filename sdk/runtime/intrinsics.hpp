// Includes the intrinsics of x86. Kernels include this, never <immintrin.h>.
#pragma once

// With AVX-512, GCC 12 warns about its own intrinsics wherever they are inlined.
#if defined(__SSE2__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif
