// The type of a value: its elements, its shape and its container.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>

#include "onnxconv/sdk/dim.hpp"

namespace onnxconv::sdk {

/// ONNX's element types, with its numbers.
enum class Element : uint8_t {
  undefined,
  float32,
  uint8,
  int8,
  uint16,
  int16,
  int32,
  int64,
  string,
  boolean,
  float16,
  float64,
  uint32,
  uint64,
  complex64,
  complex128,
  bfloat16,
  float8e4m3fn,
  float8e4m3fnuz,
  float8e5m2,
  float8e5m2fnuz,
  uint4,
  int4,
  float4e2m1,
  float8e8m0,
  uint2,
  int2,
  float6e2m3,
  float6e3m2,
};

/// The element type with this number. Fails if there is none.
Element to_element(int64_t number);
/// The bytes that one element takes in a constant.
size_t element_size(Element element);
bool is_float(Element element);
bool is_integer(Element element);

/// The element type of a built-in C++ type.
template <class T>
inline constexpr Element element_of = std::is_same_v<T, float>      ? Element::float32
                                      : std::is_same_v<T, double>   ? Element::float64
                                      : std::is_same_v<T, bool>     ? Element::boolean
                                      : std::is_same_v<T, int8_t>   ? Element::int8
                                      : std::is_same_v<T, int16_t>  ? Element::int16
                                      : std::is_same_v<T, int32_t>  ? Element::int32
                                      : std::is_same_v<T, int64_t>  ? Element::int64
                                      : std::is_same_v<T, uint8_t>  ? Element::uint8
                                      : std::is_same_v<T, uint16_t> ? Element::uint16
                                      : std::is_same_v<T, uint32_t> ? Element::uint32
                                      : std::is_same_v<T, uint64_t> ? Element::uint64
                                                                    : Element::undefined;

enum class Container : uint8_t { tensor, sequence, map, map_sequence };

/// Dims, or nothing if even the rank is unknown.
using MaybeDims = std::optional<Dims>;

struct Type {
  Element element = Element::undefined;
  /// Of the tensor, or what all the tensors of a sequence share.
  MaybeDims shape{};
  Container container = Container::tensor;
  bool optional = false;
  /// Of a map.
  Element key = Element::undefined;
};

/// The most exact type that covers both. Fails if they differ in more than shape.
Type common_type(const Type& a, const Type& b);

}  // namespace onnxconv::sdk
