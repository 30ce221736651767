// Chooses the family of loops that multiply floats. Each file tests whether the compiler's target
// has its instructions, and the last one that passes is taken.
#pragma once

// clang-format off
#include "onnxconv/kernels/floats_portable.hpp"
#include "onnxconv/kernels/floats_neon.hpp"
#include "onnxconv/kernels/floats_wasm.hpp"
// clang-format on
