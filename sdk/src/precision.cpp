#include "onnxconv/internal/precision.hpp"

#include <algorithm>

namespace onnxconv::sdk {

Element compute_element(Element element) {
  return element == Element::float64 ? Element::float64 : Element::float32;
}

Code converted(const Code& tensor, Element from, Element to) {
  return from == to ? tensor : call(templated("convert", to), "ctx", tensor);
}

Code converted(Value value, Element to) {
  return value ? converted(value, value.element(), to) : Code(value);
}

void define_converted(Emitter& code, const Values& outputs, const Code& expression, Element from) {
  if (outputs.size() == 1) {
    return code.define(outputs.front(), converted(expression, from, outputs.front().element()));
  }
  const auto fits = [&](Value output) { return !output || output.element() == from; };
  if (std::ranges::all_of(outputs, fits)) return code.define(outputs, expression);

  const Code results = code.new_variable("results");
  code.line("auto " + results + " = " + expression + ";");
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) continue;
    const Code entry = call(templated("std::get", i), call("std::move", results));
    code.define(outputs[i], converted(entry, from, outputs[i].element()));
  }
}

}  // namespace onnxconv::sdk
