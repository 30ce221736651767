// The IR: values, nodes and graphs. A Model owns them all, so pointers to them never dangle.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/ir/dims.hpp"
#include "core/ir/element.hpp"
#include "core/ir/storage.hpp"
#include "core/ir/terms.hpp"
#include "onnxconv/abi.h"

namespace onnx {
class GraphProto;
class NodeProto;
}  // namespace onnx

namespace onnxconv::core {

struct Graph;
struct Lowering;
struct Node;
struct Op;
class PluginOptions;
class Registry;
struct Scope;

struct Type {
  int32_t element = 0;  // 0 until it is inferred
  std::optional<std::vector<Dim>> shape{};
  int32_t container = OC_TENSOR;
  bool optional = false;
  int32_t key = 0;
  /// The device that holds it, or nothing for the host. See placement.hpp.
  std::string device{};

  bool is_tensor() const { return container == OC_TENSOR && !optional; }
  /// The number of elements, if every dim is a number.
  std::optional<int64_t> fixed_size() const;
  /// The number of elements of a constant.
  size_t count() const { return static_cast<size_t>(fixed_size().value_or(0)); }
  bool operator==(const Type&) const = default;
};

/// Whether their elements, their ranks or two of their numbers disagree.
bool certainly_differ(const Type& a, const Type& b);

/// The type of a tensor of known size. Refuses a negative dim and an absurd size.
Type fixed_type(int32_t element, std::span<const int64_t> dims);

/// Refuses a type that generated code has no form for. `what` names the value in the message.
void check_supported(const DimTable& dims, const Type& type, std::string_view what);

struct Value {
  size_t id = 0;
  std::string name;
  Type type;

  /// The elements, if they are known: as bytes (oc_text for strings), or as expressions.
  std::shared_ptr<const void> constant;
  std::optional<std::vector<Dim>> symbolic;
  /// Whether retraining may change the constant, so that it must stay out of the source.
  bool learned = false;
  /// Whether it may change its shape too, so that the weights file must hold that.
  bool is_table = false;
  /// Whether its last bits reach a discontinuous op. See exactness.hpp.
  bool exact = false;
  /// The constant of the file that a plugin made this one from.
  const Value* origin = nullptr;
  /// The value that it is a copy of, on the other side of a device's border.
  const Value* copy_of = nullptr;

  Node* producer = nullptr;
  /// Where it is defined. Known contents belong to no graph.
  Graph* graph = nullptr;
  struct Use {
    Node* node;
    size_t input;
  };
  std::vector<Use> uses;
  int output_uses = 0;
  /// The symbols that are read from its shape. They keep it alive.
  std::vector<int> symbols;
  /// Set once another value has taken its place. See current.
  Value* replacement = nullptr;

  bool has_contents() const { return constant != nullptr || symbolic.has_value(); }
  std::span<const std::byte> bytes() const;
};

/// The value that now stands for `value`, which may be null.
Value* current(Value* value);

struct Attribute {
  std::string name;
  int64_t kind = OC_ABSENT;
  std::vector<int64_t> ints{};
  std::vector<float> floats{};
  std::vector<std::string> strings{};
  Value* constant = nullptr;
  Type type{};
  /// A graph is built anew from its source each time that it is inferred, since folding changes it.
  const onnx::GraphProto* source = nullptr;
  std::vector<Type> declared_inputs{};
  Graph* body = nullptr;
  bool read = false;
};

struct Node {
  size_t id = 0;
  std::string name;
  /// The modules that it lies in, outermost first, as far as the exporter recorded them.
  std::vector<std::string> path;
  /// "Op" in the default domain, and "DOMAIN::Op" in others.
  std::string op;
  int64_t opset = 0;
  std::vector<Value*> inputs;   // null where left out
  std::vector<Value*> outputs;  // null where left out
  std::vector<Attribute> attributes;

  /// Null once it is removed.
  Graph* graph = nullptr;
  std::list<Node*>::iterator position;
  /// For each input, its place in that value's uses.
  std::vector<size_t> use_slots;

  /// Its source and the names in force there, unless a rewrite made it.
  const onnx::NodeProto* source = nullptr;
  const Scope* scope = nullptr;
  /// The node of a standard op whose function body it comes from.
  const Node* expanded_from = nullptr;

  /// For a node that a plugin made: the node of the file that it is named after, and those whose
  /// work it does. See origins.hpp.
  const Node* origin = nullptr;
  std::vector<const Node*> absorbed;
  /// For each axis of the model, the axis of this node's tensors that it is. Empty if they agree.
  std::vector<int64_t> layout;

  const Op* implementation = nullptr;
  std::shared_ptr<void> config;
  uint64_t traits = 0;
  bool at_load_time = false;
  /// How it runs on the device, or null if it runs on the host.
  const Lowering* lowering = nullptr;

  Attribute* find_attribute(std::string_view attribute_name);
  std::vector<Graph*> bodies() const;
};

struct Graph {
  /// The node whose body it is.
  Node* owner = nullptr;
  std::vector<Value*> inputs;
  std::list<Node*> nodes;

  void add_output(Value* value);
  void set_output(size_t position, Value* value);
  std::vector<Value*> outputs() const;
  Value* output(size_t position) const { return current(outputs_[position]); }
  /// Whether values of `outer` are in scope here.
  bool lies_within(const Graph* outer) const;

 private:
  std::vector<Value*> outputs_;
};

class Model {
 public:
  Model() = default;
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  Value* new_value(std::string name, Graph* graph = nullptr);
  /// A constant with zeroed elements, which the caller fills through the second result.
  std::pair<Value*, std::byte*> new_constant(const Type& type);
  Value* new_strings(const Type& type, std::vector<std::string> strings);
  Graph* new_graph(Node* owner);
  /// Puts `node` into a graph, as a user of its inputs and the producer of its outputs.
  Node* insert(Node node, Graph& graph, std::list<Node*>::iterator before);

  /// Takes a node out of its graph, with its bodies.
  void remove(Node& node);
  void discard(Graph& body);
  /// Makes every use of `old_value` one of `new_value`.
  void replace(Value& old_value, Value& new_value);
  /// Makes one input of a node another value.
  void set_input(Node& node, size_t index, Value& value);
  /// Gives each unknown dim of a tensor a symbol of its own.
  void name_unknown_dims(Value& value);

  size_t value_count() const { return values_.size(); }

  DimTable dims;
  TermTable terms;
  Graph main;
  std::vector<std::string> output_names;
  /// For each input, its place among the file's inputs that have no initializer, or -1.
  std::vector<int> input_positions;
  /// For each input, what `--dim` calls its dims. Some may be empty.
  std::map<const Value*, std::vector<std::string>> dim_labels;
  /// The body that holds every use of an input, for those that have one. A call that does not run
  /// it may give that input any sizes.
  std::map<const Value*, const onnx::GraphProto*> only_reader;
  /// The inputs that --state pairs with outputs, and the places of those.
  std::map<const Value*, size_t> state_outputs;
  /// The file's metadata_props.
  std::vector<std::pair<std::string, std::string>> metadata;
  /// The device that it is converted for, or null for the CPU.
  const oc_target* target = nullptr;
  /// For the plugins that work on it.
  const Registry* registry = nullptr;
  PluginOptions* plugin_options = nullptr;
  /// Takes each of their warnings, once.
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  std::set<std::string> warnings;

 private:
  Storage storage_;
  std::deque<Value> values_;
  std::deque<Node> nodes_;
  std::deque<Graph> graphs_;
};

/// Whether nothing needs any of the node's outputs.
bool is_dead(const Node& node);

}  // namespace onnxconv::core
