// What the ONNX standard says about an op: its signature, and its function body if it has one.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "core/ir/graph.hpp"

namespace onnx {
class AttributeProto;
class FunctionProto;
}  // namespace onnx

namespace onnxconv::core {

/// Refuses a standard op's node with a wrong number of operands, or with element types that neither
/// its own opset nor the newest allows.
void check_signature(const Model& model, const Node& node);

/// The body for a node whose input types are known, or null.
std::shared_ptr<onnx::FunctionProto> function_body(const Node& node);

/// Whether an op has a body, and as far as that can be told without types, one of supported ops.
bool has_function_body(const std::string& op, int64_t opset,
                       const std::function<bool(const std::string&, int64_t)>& is_supported);

/// Each op that has a body, with the first opset in which it does.
std::map<std::string, int64_t> ops_with_bodies();

std::map<std::string, const onnx::AttributeProto*> default_attributes(const Node& node);

}  // namespace onnxconv::core
