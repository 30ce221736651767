// The element types of ONNX, by their numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace onnxconv::core {

struct ElementType {
  std::string_view name;         // as in ONNX text
  std::string_view spelled;      // in generated code; empty if that has no such type
  std::string_view safetensors;  // the dtype that stores it
  int bits;                      // 0 for strings
  bool is_float;

  /// The bytes that one element takes in a constant of the IR.
  size_t bytes() const;
  /// Whether several elements lie in one byte of the weights file.
  bool shares_bytes() const { return bits > 0 && bits < 8; }
};

/// The numbers that the core has to tell apart.
namespace element {
inline constexpr int32_t float32 = 1;
inline constexpr int32_t uint8 = 2;
inline constexpr int32_t int32 = 6;
inline constexpr int32_t int64 = 7;
inline constexpr int32_t string = 8;
inline constexpr int32_t boolean = 9;
inline constexpr int32_t float16 = 10;
inline constexpr int32_t float64 = 11;
inline constexpr int32_t uint32 = 12;
inline constexpr int32_t uint64 = 13;
}  // namespace element

/// Refuses a number that is no element type.
const ElementType& element_type(int32_t number);

/// The bits of one element of at most 8 bytes.
uint64_t element_bits(int32_t element, const void* data);
/// The value of one element of a numeric type.
long double element_value(int32_t element, const void* data);

}  // namespace onnxconv::core
