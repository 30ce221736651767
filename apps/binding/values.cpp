#include "apps/binding/values.hpp"

// nanobind's own arrays have no types of 8 bits or fewer, and take several times as long.
#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>

namespace onnxconv::python {
namespace {

// They are kept as long as the process.
nb::handle find_dtype;
std::array<nb::handle, ONNXCONV_SEQUENCE> dtypes;

PyArray_Descr* dtype_of(int32_t element) {
  nb::handle& dtype = dtypes.at(static_cast<size_t>(element));
  if (!dtype.is_valid()) dtype = find_dtype(element).release();
  return reinterpret_cast<PyArray_Descr*>(dtype.ptr());
}

PyArrayObject* as_array(nb::handle value) { return reinterpret_cast<PyArrayObject*>(value.ptr()); }

nb::object checked(PyObject* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(object);
}

void describe(onnxconv_tensor& tensor, int32_t element, PyArrayObject* array) {
  tensor.element = element;
  tensor.rank = PyArray_NDIM(array);
  std::copy_n(PyArray_DIMS(array), tensor.rank, tensor.dims);
  tensor.data = PyArray_DATA(array);
}

// With null as its data, it has memory of its own.
nb::object new_array(const onnxconv_tensor& tensor, const void* data) {
  std::array<npy_intp, ONNXCONV_MAX_RANK> dims{};
  std::copy_n(tensor.dims, tensor.rank, dims.begin());
  PyArray_Descr* dtype = dtype_of(tensor.element);
  Py_INCREF(reinterpret_cast<PyObject*>(dtype));
  return checked(PyArray_NewFromDescr(&PyArray_Type, dtype, tensor.rank, dims.data(), nullptr,
                                      const_cast<void*>(data),
                                      data != nullptr ? NPY_ARRAY_CARRAY : 0, nullptr));
}

nb::object to_strings(const onnxconv_tensor& tensor) {
  nb::object array = new_array(tensor, nullptr);
  const auto* strings = static_cast<const onnxconv_string*>(tensor.data);
  const auto count = static_cast<size_t>(PyArray_SIZE(as_array(array)));
  for (PyObject*& item : std::span(static_cast<PyObject**>(PyArray_DATA(as_array(array))), count)) {
    const auto [data, size] = *strings++;
    nb::object text =
        checked(PyUnicode_DecodeUTF8(data, static_cast<Py_ssize_t>(size), "surrogateescape"));
    Py_XDECREF(std::exchange(item, text.release().ptr()));
  }
  return array;
}

nb::object to_value(const onnxconv_tensor& tensor, nb::handle owner);

nb::object to_container(const onnxconv_tensor& tensor, nb::handle owner) {
  const std::span parts(static_cast<const onnxconv_tensor*>(tensor.data),
                        static_cast<size_t>(tensor.dims[0]));
  if (tensor.element == ONNXCONV_OPTIONAL)
    return parts.empty() ? nb::none() : to_value(parts[0], owner);
  if (tensor.element == ONNXCONV_SEQUENCE) {
    nb::list items;
    for (const onnxconv_tensor& part : parts) {
      items.append(to_value(part, owner));
    }
    return items;
  }
  const nb::object keys = checked(PyArray_ToList(as_array(to_value(parts[0], owner))));
  const nb::object values = checked(PyArray_ToList(as_array(to_value(parts[1], owner))));
  nb::dict map;
  for (int64_t i = 0; i < parts[0].dims[0]; ++i) {
    map[keys[i]] = values[i];
  }
  return map;
}

nb::object to_value(const onnxconv_tensor& tensor, nb::handle owner) {
  if (tensor.element >= ONNXCONV_SEQUENCE) return to_container(tensor, owner);
  if (tensor.element == ONNXCONV_STRING) return to_strings(tensor);
  nb::object array = new_array(tensor, tensor.data);
  if (tensor.data != nullptr &&
      PyArray_SetBaseObject(as_array(array), owner.inc_ref().ptr()) != 0) {
    throw nb::python_error();
  }
  return array;
}

struct Output {
  onnxconv_tensor tensor;
  void (*release)(onnxconv_tensor*);
};

}  // namespace

void set_dtypes(nb::handle function) {
  if (_import_array() < 0) throw nb::python_error();
  find_dtype = function.inc_ref();
}

void raise_error(std::string_view message) {
  const nb::object text =
      checked(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "replace"));
  const nb::object type = nb::module_::import_("onnxconv._errors").attr("Error");
  PyErr_SetObject(type.ptr(), text.ptr());
  throw nb::python_error();
}

bool Inputs::borrow(size_t index, int32_t element, nb::handle value) {
  if (element == ONNXCONV_STRING || element >= ONNXCONV_SEQUENCE || !PyArray_Check(value.ptr()))
    return false;
  PyArrayObject* array = as_array(value);
  if (PyArray_DESCR(array) != dtype_of(element) || !PyArray_ISCARRAY_RO(array) ||
      PyArray_NDIM(array) > ONNXCONV_MAX_RANK) {
    return false;
  }
  describe(tensors[index], element, array);
  return true;
}

void Inputs::take(size_t index, nb::object value) {
  fill(tensors[index], owners_.emplace_back(std::move(value)));
}

void Inputs::fill(onnxconv_tensor& tensor, nb::handle value) {
  const auto element = nb::cast<int32_t>(value[0]);
  const nb::object content = value[1];
  if (element >= ONNXCONV_SEQUENCE) {
    const std::span<onnxconv_tensor> parts = parts_.emplace_back(nb::len(content));
    tensor = {element, 1, {std::ssize(parts)}, parts.data(), nullptr};
    for (size_t i = 0; i < parts.size(); ++i) {
      fill(parts[i], content[i]);
    }
    return;
  }
  describe(tensor, element, as_array(content));
  if (element != ONNXCONV_STRING) return;
  std::vector<onnxconv_string>& strings = strings_.emplace_back();
  const auto count = static_cast<size_t>(PyArray_SIZE(as_array(content)));
  for (PyObject* item : std::span(static_cast<PyObject* const*>(tensor.data), count)) {
    const auto text = nb::borrow<nb::bytes>(item);
    strings.push_back({text.c_str(), text.size()});
  }
  tensor.data = strings.data();
}

nb::object to_python(onnxconv_tensor& output, void (*release)(onnxconv_tensor*)) {
  auto* kept = new Output{std::exchange(output, {}), release};
  const nb::capsule owner(kept, [](void* pointer) noexcept {
    const std::unique_ptr<Output> last(static_cast<Output*>(pointer));
    last->release(&last->tensor);
  });
  return to_value(kept->tensor, owner);
}

}  // namespace onnxconv::python
