// From an element type known at run time to its C++ type.
#pragma once

#include <cstdint>

#include "onnxconv/runtime/numbers.hpp"
#include "onnxconv/sdk/type.hpp"

namespace onnxconv::sdk {

/// Calls `visitor(T{})` with the C++ type of a number or a bool. False for any other element type.
template <class Visitor>
bool visit_number(Element element, const Visitor& visitor) {
  const auto attempt = [&](Element candidate, auto zero) {
    if (candidate == element) visitor(zero);
    return candidate == element;
  };
  using E = Element;
  return attempt(E::float32, float{}) || attempt(E::float64, double{}) ||
         attempt(E::int64, int64_t{}) || attempt(E::int32, int32_t{}) ||
         attempt(E::int16, int16_t{}) || attempt(E::int8, int8_t{}) ||
         attempt(E::uint64, uint64_t{}) || attempt(E::uint32, uint32_t{}) ||
         attempt(E::uint16, uint16_t{}) || attempt(E::uint8, uint8_t{}) ||
         attempt(E::boolean, bool{}) || attempt(E::float16, Float16{}) ||
         attempt(E::bfloat16, BFloat16{}) || attempt(E::float8e4m3fn, Float8E4M3FN{}) ||
         attempt(E::float8e4m3fnuz, Float8E4M3FNUZ{}) || attempt(E::float8e5m2, Float8E5M2{}) ||
         attempt(E::float8e5m2fnuz, Float8E5M2FNUZ{}) || attempt(E::float4e2m1, Float4E2M1{}) ||
         attempt(E::float8e8m0, Float8E8M0{}) || attempt(E::int4, Int4{}) ||
         attempt(E::uint4, UInt4{}) || attempt(E::int2, Int2{}) || attempt(E::uint2, UInt2{}) ||
         attempt(E::float6e2m3, Float6E2M3{}) || attempt(E::float6e3m2, Float6E3M2{});
}

}  // namespace onnxconv::sdk
