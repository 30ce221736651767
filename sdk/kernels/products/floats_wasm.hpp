// Floats in WebAssembly with SIMD128.
#pragma once

#include "onnxconv/kernels/floats_portable.hpp"

#if defined(__wasm_simd128__)
namespace onnxconv {

struct WasmFloats : PortableFloats {
  /// On x86 an engine has fewer than 16 registers to give, and needs one for each product.
  static constexpr int rows = 4;
};

}  // namespace onnxconv

#undef ONNXCONV_FLOATS
#define ONNXCONV_FLOATS WasmFloats
#endif
