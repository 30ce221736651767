#include "core/import/local_functions.hpp"

#include <onnx/onnx_pb.h>

#include "core/error.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

std::string key_of(const std::string& domain, const std::string& name,
                   const std::string& overload) {
  return op_name(domain, name) + (overload.empty() ? "" : ":") + overload;
}

}  // namespace

std::string plain_domain(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

std::string op_name(const std::string& domain, const std::string& op) {
  const std::string name = plain_domain(domain).empty() ? op : domain + "::" + op;
  const std::string quoted = quote(name);
  return quoted.size() == name.size() + 2 ? name : quoted;
}

LocalFunctions::LocalFunctions(const onnx::ModelProto& model) {
  for (const onnx::FunctionProto& function : model.functions()) {
    functions_[key_of(function.domain(), function.name(), function.overload())] = &function;
  }
}

const onnx::FunctionProto* LocalFunctions::find(const onnx::NodeProto& node) const {
  const auto found = functions_.find(key_of(node.domain(), node.op_type(), node.overload()));
  return found == functions_.end() ? nullptr : found->second;
}

size_t LocalFunctions::measure(const onnx::FunctionProto& function, int depth) {
  if (const auto known = sizes_.find(&function); known != sizes_.end()) return known->second;
  if (depth > max_nesting) {
    refuse("its function is recursive, or nests more than {} deep, through {}", max_nesting,
           quote(function.name()));
  }
  size_t size = 0;
  for (const onnx::NodeProto& node : function.node()) {
    size += measure(node, depth);
  }
  if (size > max_inner_nodes) {
    refuse("the function {} expands to more than {} nodes", quote(function.name()),
           max_inner_nodes);
  }
  return sizes_[&function] = size;
}

size_t LocalFunctions::measure(const onnx::NodeProto& node, int depth) {
  const onnx::FunctionProto* function = find(node);
  size_t size = 1 + (function != nullptr ? measure(*function, depth + 1) : 0);
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    for (const onnx::NodeProto& inner : attribute.g().node()) {
      size += measure(inner, depth + 1);
    }
  }
  return size;
}

}  // namespace onnxconv::core
