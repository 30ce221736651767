// Builds IR from ONNX's messages: the main graph at first, and bodies and functions when inference
// reaches them.
#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/import/dropped_input.hpp"
#include "core/import/local_functions.hpp"
#include "core/import/model_file.hpp"
#include "core/import/tensors.hpp"
#include "core/ir/graph.hpp"
#include "core/options.hpp"

namespace onnx {
class AttributeProto;
class FunctionProto;
class ModelProto;
}  // namespace onnx

namespace onnxconv::core {

/// The opset of each domain. The default domain is "".
using Opsets = std::map<std::string, int64_t>;

/// What names mean in one graph, or in one call of a function.
struct Scope {
  const Scope* parent = nullptr;
  std::unordered_map<std::string, Value*> values{};
  std::shared_ptr<const Opsets> opsets{};
  /// The attributes of the call, for those that refer to them.
  std::map<std::string, const onnx::AttributeProto*> arguments{};
  /// The node whose body or function this is.
  const Node* origin = nullptr;
  const Node* expanded_from = nullptr;
  int depth = 0;
};

class Importer {
 public:
  Importer(Model& model, const ModelFile& file);

  /// Builds the main graph. `cut_types` has the types of values in `options.from`, as far as known.
  void import_main(const Options& options, const std::map<std::string, Type>& cut_types = {});

  /// Builds the graph in one of `owner`'s attributes into `graph`, ahead of `before`, and gives its
  /// outputs. Its inputs stand for `inputs`.
  std::vector<Value*> import_body(const Node& owner, const Attribute& attribute,
                                  const std::vector<Value*>& inputs, Graph& graph,
                                  std::list<Node*>::iterator before);

  /// The model's own function that a node calls, or null.
  const onnx::FunctionProto* local_function(const onnx::NodeProto& node) const {
    return functions_.find(node);
  }
  /// Builds a function's nodes right after `call`, and gives its outputs.
  std::vector<Value*> import_call(const Node& call, const onnx::FunctionProto& function,
                                  bool is_standard);

  /// Visits the op and opset of a node and of those in its bodies or function, without building
  /// them.
  void visit_ops(const Node& node,
                 const std::function<void(const std::string&, int64_t)>& visit) const;

  const onnx::ModelProto& proto() const { return *proto_; }
  std::vector<std::filesystem::path> files() const { return tensors_.files(); }
  const std::vector<DroppedInput>& dropped_inputs() const { return dropped_inputs_; }
  /// The file's own outputs, and all that the nodes of its main graph compute.
  std::vector<std::string> declared_outputs() const;
  std::vector<std::string> computed_values() const;

  /// Keeps a message alive as long as the IR may point into it.
  template <class Message>
  const Message& keep(std::shared_ptr<Message> message) {
    messages_.push_back(message);
    return *message;
  }

 private:
  struct Place {
    Graph& graph;
    std::list<Node*>::iterator before;
  };
  using NodeList = std::vector<const onnx::NodeProto*>;

  Scope& new_scope(const Node& origin);
  void check_cut_names(const std::vector<std::string>& given, const char* option) const;
  void import_initializers(const onnx::GraphProto& source, Scope& scope);
  void import_inputs(const Options& options, const std::map<std::string, Type>& cut_types,
                     Scope& scope);
  std::vector<Value*> import_nodes(const NodeList& nodes, const std::vector<std::string>& outputs,
                                   Scope& scope, const Place& place);
  void import_node(const onnx::NodeProto& given, Scope& scope, const Place& place);
  const onnx::NodeProto& with_arguments(const onnx::NodeProto& node, const Scope& scope);
  Attribute import_attribute(const onnx::AttributeProto& source);

  Model& model_;
  std::shared_ptr<onnx::ModelProto> proto_;
  TensorReader tensors_;
  LocalFunctions functions_;
  std::deque<Scope> scopes_;
  std::vector<std::shared_ptr<const void>> messages_;
  std::vector<DroppedInput> dropped_inputs_;
  size_t inner_nodes_ = 0;
  bool keeps_weights_in_nodes_ = false;
};

}  // namespace onnxconv::core
