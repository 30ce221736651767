// Python's values as the tensors of the C API, and back.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <string_view>
#include <vector>

#include "onnxconv/runtime/c_api.h"

namespace onnxconv::python {

namespace nb = nanobind;

/// Call it before all else, with a function that gives NumPy's dtype for an element type.
void set_dtypes(nb::handle function);

/// Raises onnxconv.Error.
[[noreturn]] void raise_error(std::string_view message);

/// The inputs of one call, and all that they borrow from.
class Inputs {
 public:
  explicit Inputs(size_t count) : tensors(count) {}

  /// Takes a dense array of this element type where it lies. Gives false for anything else.
  bool borrow(size_t index, int32_t element, nb::handle value);
  /// Takes a value in the form that `normal_form` of _values.py gives.
  void take(size_t index, nb::object value);

  std::vector<onnxconv_tensor> tensors;

 private:
  void fill(onnxconv_tensor& tensor, nb::handle value);

  std::vector<nb::object> owners_;
  std::vector<std::vector<onnxconv_tensor>> parts_;
  std::vector<std::vector<onnxconv_string>> strings_;
};

/// Takes over an output, and sets it to zero. Only strings and maps are copied.
nb::object to_python(onnxconv_tensor& output, void (*release)(onnxconv_tensor*));

}  // namespace onnxconv::python
