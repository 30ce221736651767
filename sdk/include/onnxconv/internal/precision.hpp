// For kernels that exist only for float and double: narrower floats are converted around the call.
#pragma once

#include "onnxconv/sdk/emitter.hpp"

namespace onnxconv::sdk {

/// float64 for float64, and float32 for anything else.
Element compute_element(Element element);

/// A tensor of the element type `from`, as one of the type `to`.
Code converted(const Code& tensor, Element from, Element to);
/// A value as a tensor of the given element type. `{}` if absent.
Code converted(Value value, Element to);

/// Defines outputs, each in its own element type, from an expression whose elements have the type
/// `from`. For several outputs the expression is a tuple, and an absent one skips its entry.
void define_converted(Emitter& code, const Values& outputs, const Code& expression, Element from);

}  // namespace onnxconv::sdk
