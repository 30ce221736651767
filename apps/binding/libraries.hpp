// Loading the library of a model.
#pragma once

#include <nanobind/nanobind.h>

#include "onnxconv/runtime/c_api.h"

namespace onnxconv::python {

/// Loads a library from its bytes, for good, and gives the table that the function `entry` returns.
/// Null if it has no such function. Raises OSError if it does not load.
const onnxconv_api* load_library(const char* name, const nanobind::bytes& code, const char* entry);

}  // namespace onnxconv::python
