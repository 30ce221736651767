// The functions that a model defines, and the names by which nodes call ops and functions.
#pragma once

#include <cstddef>
#include <map>
#include <string>

namespace onnx {
class FunctionProto;
class ModelProto;
class NodeProto;
}  // namespace onnx

namespace onnxconv::core {

/// How deep bodies and functions may nest, and to how many nodes they may expand.
inline constexpr int max_nesting = 64;
inline constexpr size_t max_inner_nodes = 1'000'000;

/// The default domain as "", however it is spelled.
std::string plain_domain(const std::string& domain);

/// "Op" or "DOMAIN::Op", quoted if it holds anything that needs escaping.
std::string op_name(const std::string& domain, const std::string& op);

class LocalFunctions {
 public:
  explicit LocalFunctions(const onnx::ModelProto& model);

  /// The function that a node calls, or null.
  const onnx::FunctionProto* find(const onnx::NodeProto& node) const;

  /// The number of nodes that a call expands to, without expanding it. Refuses a function that is
  /// recursive or past the limits.
  size_t measure(const onnx::FunctionProto& function, int depth = 0);

 private:
  size_t measure(const onnx::NodeProto& node, int depth);

  std::map<std::string, const onnx::FunctionProto*> functions_;
  std::map<const onnx::FunctionProto*, size_t> sizes_;
};

}  // namespace onnxconv::core
