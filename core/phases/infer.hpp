// Gives every value its type, and folds what is known. A node that fails does not stop the others,
// so one run reports all the problems that do not depend on each other.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/host/registry.hpp"
#include "core/import/importer.hpp"
#include "core/ir/graph.hpp"

namespace onnxconv::core {

/// Whether a plugin has the op, or all that its function body is made of.
bool is_supported(const Registry& registry, const std::string& op, int64_t opset);

class Inferrer {
 public:
  Inferrer(Model& model, Importer& importer, const Registry& registry)
      : model_(model), importer_(importer), registry_(registry) {}

  /// Infers the main graph, and gives its problems.
  std::vector<std::string> infer_main();

  /// Configures, infers and folds a node that has its implementation.
  void run_plugin(Node& node);
  /// Builds and infers a node's body anew.
  Graph& infer_body(Node& owner, Attribute& attribute, const std::vector<Type>& inputs);
  /// Puts a body's nodes after their owner, where inference meets them next, in its place.
  void inline_body(Node& owner, Attribute& attribute, const std::vector<Value*>& inputs);

  const Registry& registry() const { return registry_; }

 private:
  void infer_graph(Graph& graph);
  void infer_node(Node& node);
  void forward_outputs(Node& node, const std::vector<Value*>& results);
  void note_unsupported(const std::string& op, int64_t opset, const Node& example);

  struct Unsupported {
    int count = 0;
    std::string example;
  };

  Model& model_;
  Importer& importer_;
  const Registry& registry_;
  std::vector<std::string> problems_;
  std::map<std::pair<std::string, int64_t>, Unsupported> unsupported_;
  size_t failed_nodes_ = 0;
};

}  // namespace onnxconv::core
