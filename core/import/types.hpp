// Types as ONNX's files declare them.
#pragma once

#include "core/ir/graph.hpp"

namespace onnx {
class TypeProto;
}

namespace onnxconv::core {

/// Every dim that is not a number is unknown.
Type read_type(const onnx::TypeProto& proto);
/// Equal dynamic dims get one name.
void write_type(const Type& type, onnx::TypeProto& whole);

}  // namespace onnxconv::core
