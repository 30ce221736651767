// NumPy's .npy format, as functions over bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sdk/driver/data/arrays.hpp"

namespace onnxconv::driver {

/// Reads versions 1 to 3, in either byte order and either axis order. Throws ModelError.
Array parse_npy(std::string_view bytes);

/// Nothing, if NumPy has no type for the elements or would change a string.
std::optional<std::string> serialize_npy(const Array& array);

/// What NumPy calls an element type, such as "float32". Empty if it has no such type.
std::string_view numpy_name(int32_t element);

}  // namespace onnxconv::driver
