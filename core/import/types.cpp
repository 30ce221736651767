#include "core/import/types.hpp"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

namespace onnxconv::core {

Type read_type(const onnx::TypeProto& proto) {
  Type type;
  const onnx::TypeProto* inner = &proto;
  if (inner->has_optional_type()) {
    type.optional = true;
    inner = &inner->optional_type().elem_type();
  }
  if (inner->has_sequence_type()) {
    type.container = OC_SEQUENCE;
    inner = &inner->sequence_type().elem_type();
  }
  if (inner->has_map_type()) {
    type.container = type.container == OC_SEQUENCE ? OC_MAP_SEQUENCE : OC_MAP;
    type.key = inner->map_type().key_type();
    inner = &inner->map_type().value_type();
  }
  type.element = inner->tensor_type().elem_type();
  if (!inner->tensor_type().has_shape() || type.key != 0) return type;
  type.shape.emplace();
  for (const auto& dim : inner->tensor_type().shape().dim()) {
    const bool fixed = dim.has_dim_value() && dim.dim_value() >= 0;
    type.shape->push_back(fixed ? Dim::of(dim.dim_value()) : Dim());
  }
  return type;
}

void write_type(const Type& type, onnx::TypeProto& whole) {
  onnx::TypeProto* proto = &whole;
  if (type.optional) proto = proto->mutable_optional_type()->mutable_elem_type();
  if (type.container == OC_SEQUENCE || type.container == OC_MAP_SEQUENCE) {
    proto = proto->mutable_sequence_type()->mutable_elem_type();
  }
  if (type.key != 0) {
    proto->mutable_map_type()->set_key_type(type.key);
    proto = proto->mutable_map_type()->mutable_value_type();
  }
  proto->mutable_tensor_type()->set_elem_type(type.element);
  if (!type.shape || type.key != 0) return;
  onnx::TensorShapeProto& shape = *proto->mutable_tensor_type()->mutable_shape();
  for (const Dim dim : *type.shape) {
    auto& declared = *shape.add_dim();
    if (dim.is_constant()) {
      declared.set_dim_value(dim.constant);
    } else if (dim.known()) {
      declared.set_dim_param(fmt::format("d{}", dim.expression));
    }
  }
}

}  // namespace onnxconv::core
