#include "core/import/standard.hpp"

#include <fmt/ranges.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/import/local_functions.hpp"
#include "core/import/signatures.hpp"
#include "core/import/types.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

// The library's schema, for its function body, unless the op has changed since that release.
const onnx::OpSchema* find_schema(const std::string& op, int64_t opset) {
  const Signature* signature = find_signature(op, opset);
  if (signature == nullptr) return nullptr;
  const size_t split = op.rfind("::");
  const bool has_domain = split != std::string::npos;
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(
      has_domain ? op.substr(split + 2) : op, static_cast<int>(signature->since),
      has_domain ? op.substr(0, split) : "");
  return schema != nullptr && schema->since_version() == signature->since ? schema : nullptr;
}

// As schemas write it: seq(tensor(float)).
std::string schema_type(const Type& type) {
  const std::string_view name = element_type(type.element).name;
  std::string text = type.key != 0 ? fmt::format("map({},{})", element_type(type.key).name, name)
                                   : fmt::format("tensor({})", name);
  if (type.container == OC_SEQUENCE || type.container == OC_MAP_SEQUENCE)
    text = "seq(" + text + ")";
  return type.optional ? "optional(" + text + ")" : text;
}

bool allows(const Formal& formal, const Type& type) {
  if (type.key == 0) return formal.types->contains(schema_type(type));
  return std::ranges::any_of(*formal.types, [](const std::string& allowed) {
    return allowed.find("map(") != std::string::npos;
  });
}

void check_type(const Model& model, const Node& node, const Formal& formal, const Value& input) {
  if (allows(formal, input.type)) return;
  for (const Formal& newer : find_signature(node.op)->inputs) {
    if (newer.name == formal.name && allows(newer, input.type)) return;
  }
  refuse("its input {} ({}) is {}, but must be one of {}", formal.name, quote(input.name),
         print_type(model.dims, input.type), fmt::join(*formal.types, ", "));
}

void check_counts(const Node& node, const Signature& signature) {
  const bool any_number = !signature.inputs.empty() && signature.inputs.back().variadic;
  const size_t most_inputs = any_number ? INT32_MAX : signature.inputs.size();
  if (node.inputs.size() > most_inputs || node.outputs.size() > signature.most_outputs) {
    refuse("it has {} inputs and {} outputs, but may have at most {} and {}", node.inputs.size(),
           node.outputs.size(), most_inputs, signature.most_outputs);
  }
}

bool may_lack(const Node& node, const Formal& formal, size_t index) {
  if (formal.optional && (!formal.variadic || index >= node.inputs.size())) return true;
  // Exporters write an empty name for inputs that became optional in a later opset.
  const std::vector<Formal>& newest = find_signature(node.op)->inputs;
  return index + 1 < node.inputs.size() && index < newest.size() && newest[index].optional &&
         !newest[index].variadic;
}

// A body may be written for a later opset than the op's own, and then names that opset itself.
int body_version(const std::vector<int>& versions, int64_t opset) {
  const auto later = std::ranges::upper_bound(versions, opset);
  return later == versions.begin() ? versions.front() : *std::prev(later);
}

const onnx::FunctionProto* plain_body(const onnx::OpSchema& schema, int64_t opset) {
  if (!schema.HasFunction()) return nullptr;
  return schema.GetFunction(body_version(schema.function_opset_versions(), opset));
}

}  // namespace

void check_signature(const Model& model, const Node& node) {
  const Signature* signature = find_signature(node.op, node.opset);
  if (signature == nullptr) return;
  check_counts(node, *signature);
  const std::vector<Formal>& formals = signature->inputs;
  std::map<std::string, const Value*> bound;
  for (size_t i = 0; i < std::max(formals.size(), node.inputs.size()); ++i) {
    const Formal& formal = formals[std::min(i, formals.size() - 1)];
    const Value* input = i < node.inputs.size() ? node.inputs[i] : nullptr;
    if (input == nullptr) {
      if (!may_lack(node, formal, i)) refuse("its input {} is missing", formal.name);
      continue;
    }
    check_type(model, node, formal, *input);
    if (formal.group.empty()) continue;
    const Value* first = bound.try_emplace(formal.group, input).first->second;
    if (first->type.element != input->type.element) {
      refuse("its inputs {} and {} must have one element type, but are {} and {}",
             quote(first->name), quote(input->name), print_type(model.dims, first->type),
             print_type(model.dims, input->type));
    }
  }
}

std::shared_ptr<onnx::FunctionProto> function_body(const Node& node) {
  const onnx::OpSchema* schema = find_schema(node.op, node.opset);
  if (schema == nullptr) return nullptr;
  if (const onnx::FunctionProto* body = plain_body(*schema, node.opset)) {
    return std::make_shared<onnx::FunctionProto>(*body);
  }
  if (!schema->HasContextDependentFunction()) return nullptr;
  std::vector<onnx::TypeProto> types(static_cast<size_t>(node.source->input_size()));
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] != nullptr) write_type(node.inputs[i]->type, types[i]);
  }
  const onnx::FunctionBodyBuildContextImpl context(*node.source, types);
  const int version = body_version(schema->context_dependent_function_opset_versions(), node.opset);
  auto body = std::make_shared<onnx::FunctionProto>();
  try {
    if (schema->BuildContextDependentFunction(context, *body, version)) return body;
  } catch (const std::exception& error) {
    refuse("ONNX cannot build its function body: {}", quote(error.what()));
  }
  refuse("ONNX cannot build its function body for these attributes and input types");
}

bool has_function_body(const std::string& op, int64_t opset,
                       const std::function<bool(const std::string&, int64_t)>& is_supported) {
  const onnx::OpSchema* schema = find_schema(op, opset);
  if (schema == nullptr) return false;
  const onnx::FunctionProto* body = plain_body(*schema, opset);
  if (body == nullptr) return schema->HasContextDependentFunction();
  return std::ranges::all_of(body->node(), [&](const onnx::NodeProto& node) {
    return is_supported(node.op_type(), newest_opset());
  });
}

std::map<std::string, int64_t> ops_with_bodies() {
  std::map<std::string, int64_t> ops;
  for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas_with_history()) {
    if (!schema.HasFunction() && !schema.HasContextDependentFunction()) continue;
    int64_t& first =
        ops.try_emplace(op_name(schema.domain(), schema.Name()), INT64_MAX).first->second;
    first = std::min<int64_t>(first, schema.since_version());
  }
  return ops;
}

std::map<std::string, const onnx::AttributeProto*> default_attributes(const Node& node) {
  std::map<std::string, const onnx::AttributeProto*> defaults;
  const auto& declared = find_schema(node.op, node.opset)->attributes();
  for (const auto& [name, attribute] : declared) {
    if (attribute.default_value.has_type()) defaults[name] = &attribute.default_value;
  }
  for (const Attribute& given : node.attributes) {
    if (!declared.contains(given.name)) refuse("the attribute {} is not known", quote(given.name));
  }
  return defaults;
}

}  // namespace onnxconv::core
