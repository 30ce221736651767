#include "onnxconv/sdk/error.hpp"

#include <stdexcept>

#include "host.hpp"
#include "onnxconv/extensions.h"
#include "onnxconv/sdk/code.hpp"
#include "onnxconv/sdk/shapes.hpp"

namespace onnxconv::sdk {

Phrase::Phrase(double number) : text(Code(number).text()) {}

Phrase::Phrase(Dim dim) : text(detail::from_text(detail::host(&oc_host::dim_text, dim.raw()))) {}

Phrase::Phrase(const Dims& dims) {
  for (const Dim dim : dims) {
    text += (text.empty() ? "" : ", ") + Phrase(dim).text;
  }
  text = "[" + text + "]";
}

Phrase::Phrase(const std::vector<int64_t>& numbers) : Phrase(to_dims(numbers)) {}

Phrase::Phrase(Element element)
    : text(detail::from_text(
          detail::info(&oc_host::element_info, static_cast<int32_t>(element)).name)) {}

Phrase::Phrase(const Type& type) : Phrase(type.element) {
  if (type.shape) text += Phrase(*type.shape).text;
  if (type.key != Element::undefined) text = "map(" + Phrase(type.key).text + ", " + text + ")";
  if (type.container == Container::sequence || type.container == Container::map_sequence) {
    text = "seq(" + text + ")";
  }
  if (type.optional) text = "optional(" + text + ")";
}

namespace {

std::string joined(std::initializer_list<Phrase> parts) {
  std::string message;
  for (const Phrase& part : parts) {
    message += part.text;
  }
  return message;
}

}  // namespace

void fail_with(std::initializer_list<Phrase> parts) { throw std::runtime_error(joined(parts)); }

void warn_with(std::initializer_list<Phrase> parts) {
  const auto* warnings = static_cast<const oc_warnings_extension*>(
      detail::host(&oc_host::extension, detail::to_text(OC_WARNINGS_EXTENSION)));
  if (warnings == nullptr) return;
  warnings->warn(detail::session(), detail::to_text(joined(parts)));
  detail::check_session();
}

}  // namespace onnxconv::sdk
