// Decodes the blocks of GGUF files.
#pragma once

#include <cstdint>
#include <string_view>

#include "onnxconv/runtime/context.hpp"

namespace onnxconv {

/// The floats that the bytes stand for, in one of the formats of gguf_formats.hpp.
Tensor<float> dequantize_gguf(Context& ctx, const View<uint8_t>& bytes, std::string_view format,
                              const Shape& shape);

}  // namespace onnxconv
