#include "core/ir/element.hpp"

#include <array>
#include <cstring>

#include "core/error.hpp"
#include "onnxconv/abi.h"
#include "onnxconv/sdk/visit.hpp"

namespace onnxconv::core {

size_t ElementType::bytes() const {
  return bits == 0 ? sizeof(oc_text) : static_cast<size_t>(bits + 7) / 8;
}

const ElementType& element_type(int32_t number) {
  static constexpr auto types = std::to_array<ElementType>({
      {"undefined", "", "", 8, false},
      {"float", "float", "F32", 32, true},
      {"uint8", "uint8_t", "U8", 8, false},
      {"int8", "int8_t", "I8", 8, false},
      {"uint16", "uint16_t", "U16", 16, false},
      {"int16", "int16_t", "I16", 16, false},
      {"int32", "int32_t", "I32", 32, false},
      {"int64", "int64_t", "I64", 64, false},
      {"string", "std::string", "U8", 0, false},
      {"bool", "bool", "BOOL", 8, false},
      {"float16", "Float16", "F16", 16, true},
      {"double", "double", "F64", 64, true},
      {"uint32", "uint32_t", "U32", 32, false},
      {"uint64", "uint64_t", "U64", 64, false},
      {"complex64", "", "", 64, true},
      {"complex128", "", "", 128, true},
      {"bfloat16", "BFloat16", "BF16", 16, true},
      {"float8e4m3fn", "Float8E4M3FN", "F8_E4M3", 8, true},
      {"float8e4m3fnuz", "Float8E4M3FNUZ", "U8", 8, true},
      {"float8e5m2", "Float8E5M2", "F8_E5M2", 8, true},
      {"float8e5m2fnuz", "Float8E5M2FNUZ", "U8", 8, true},
      {"uint4", "UInt4", "U8", 4, false},
      {"int4", "Int4", "U8", 4, false},
      {"float4e2m1", "Float4E2M1", "U8", 4, true},
      {"float8e8m0", "Float8E8M0", "U8", 8, true},
      {"uint2", "UInt2", "U8", 2, false},
      {"int2", "Int2", "U8", 2, false},
      {"float6e2m3", "Float6E2M3", "U8", 6, true},
      {"float6e3m2", "Float6E3M2", "U8", 6, true},
  });
  if (number < 0 || number >= std::ssize(types)) refuse("{} is not an ONNX element type", number);
  return types[static_cast<size_t>(number)];
}

uint64_t element_bits(int32_t element, const void* data) {
  uint64_t bits = 0;
  std::memcpy(&bits, data, std::min(sizeof(bits), element_type(element).bytes()));
  return bits;
}

long double element_value(int32_t element, const void* data) {
  long double value = 0;
  sdk::visit_number(static_cast<sdk::Element>(element), [&]<class T>(T number) {
    std::memcpy(static_cast<void*>(&number), data, sizeof(T));
    value = static_cast<Compute<T>>(number);
  });
  return value;
}

}  // namespace onnxconv::core
