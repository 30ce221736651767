#include "onnxconv/sdk/type.hpp"

#include "host.hpp"
#include "onnxconv/sdk/visit.hpp"

namespace onnxconv::sdk {

Element to_element(int64_t number) {
  require(number > 0 && number <= static_cast<int64_t>(Element::float6e3m2), number,
          " is not the number of an ONNX element type");
  return static_cast<Element>(number);
}

size_t element_size(Element element) {
  return detail::info(&oc_host::element_info, static_cast<int32_t>(element)).bytes;
}

bool is_float(Element element) {
  bool result = false;
  visit_number(element, [&]<class T>(T) { result = onnxconv::is_float<T>; });
  return result;
}

bool is_integer(Element element) {
  return element != Element::boolean && visit_number(element, [](auto) {}) && !is_float(element);
}

Type common_type(const Type& a, const Type& b) {
  require(a.element == b.element && a.container == b.container && a.key == b.key, "the types ", a,
          " and ", b, " must agree in all but shape");
  Type result = a;
  result.optional = a.optional || b.optional;
  if (!result.shape || !b.shape || result.shape->size() != b.shape->size()) {
    result.shape.reset();
    return result;
  }
  for (size_t i = 0; i < b.shape->size(); ++i) {
    if ((*result.shape)[i] != (*b.shape)[i]) (*result.shape)[i] = Dim();
  }
  return result;
}

}  // namespace onnxconv::sdk
