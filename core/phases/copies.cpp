// Says where each value lies, and copies it to its readers on the other side.
#include <algorithm>
#include <unordered_map>

#include "core/error.hpp"
#include "core/host/registry.hpp"
#include "core/host/session.hpp"
#include "core/ir/origins.hpp"
#include "core/phases/placement.hpp"

namespace onnxconv::core {
namespace {

using Position = std::list<Node*>::iterator;

bool is_on_device(const Value* value) { return !value->type.device.empty(); }

bool reads_on_both_sides(const Node& node) {
  return std::ranges::any_of(node.inputs, [&](const Value* input) {
    return input != nullptr && input->copy_of != nullptr &&
           std::ranges::count(node.inputs, input->copy_of) > 0;
  });
}

class Copier {
 public:
  Copier(Model& model, Inferrer& inferrer)
      : model_(model), inferrer_(inferrer), device_(model.target->name) {}

  void run() {
    Graph& main = model_.main;
    for (Value* input : main.inputs) {
      if (arrives_on_device(*input)) input->type.device = device_;
    }
    visit(main);
    for (const Value* input : main.inputs) {
      const auto pair = model_.state_outputs.find(input);
      if (pair != model_.state_outputs.end()) move_output(main, pair->second, is_on_device(input));
    }
  }

 private:
  // A member of the state stays where the last call left it.
  bool arrives_on_device(const Value& input) const {
    if (!fits_device(model_, input.type)) return false;
    if (const auto pair = model_.state_outputs.find(&input); pair != model_.state_outputs.end()) {
      const Node* writer = model_.main.output(pair->second)->producer;
      if (writer != nullptr) return writer->lowering != nullptr;
    }
    return !input.uses.empty() && std::ranges::all_of(input.uses, is_read_on_device);
  }

  void visit(Graph& graph) {
    for (Node* node : std::vector(graph.nodes.begin(), graph.nodes.end())) {
      for (size_t i = 0; i < node->inputs.size(); ++i) {
        if (node->inputs[i] == nullptr) continue;
        Value& there = moved(*node->inputs[i], is_read_on_device({node, i}), graph, node->position);
        model_.set_input(*node, i, there);
      }
      if (reads_on_both_sides(*node)) renew_config(*node);
      for (Graph* body : node->bodies()) {
        visit(*body);
      }
      node->bodies().empty() ? place_outputs(*node) : place_results_of_bodies(*node);
    }
  }

  // Where a config holds one value for two operands, nothing tells which of them is the copy.
  void renew_config(Node& node) const {
    const oc_op& op = node.implementation->functions;
    Session session{.model = model_, .node = node, .inferrer = &inferrer_};
    node.config = {session.call(op.extract_config, op.data), op.destroy_config};
  }

  // A branch can leave a member as it is only if it stores its result without a copy.
  bool feeds_member_on_device(const Value* value) const {
    return std::ranges::any_of(model_.state_outputs, [&](const auto& pair) {
      return is_on_device(pair.first) && model_.main.output(pair.second) == value;
    });
  }

  void place_outputs(const Node& node) const {
    for (size_t i = 0; node.lowering != nullptr && i < node.outputs.size(); ++i) {
      Value* output = node.outputs[i];
      if (output != nullptr && !node.lowering->has_host_output(i)) output->type.device = device_;
    }
  }

  // Output K of a lowered node is result K of one of its bodies.
  void place_results_of_bodies(const Node& node) {
    const std::vector<Graph*> bodies = node.bodies();
    const auto stays = [&](size_t i) {
      const auto has_it_there = [&](const Graph* body) { return is_on_device(body->output(i)); };
      return node.lowering != nullptr && i < node.outputs.size() && node.outputs[i] != nullptr &&
             fits_device(model_, node.outputs[i]->type) &&
             (std::ranges::any_of(bodies, has_it_there) || feeds_member_on_device(node.outputs[i]));
    };
    for (Graph* body : bodies) {
      for (size_t i = 0, count = body->outputs().size(); i < count; ++i) {
        const bool on_device = stays(i);
        move_output(*body, i, on_device);
        if (on_device) node.outputs[i]->type.device = device_;
      }
    }
  }

  void move_output(Graph& graph, size_t index, bool to_device) {
    graph.set_output(index, &moved(*graph.output(index), to_device, graph, graph.nodes.end()));
  }

  // The value or a copy of it, on the given side, for a reader at `reader`.
  Value& moved(Value& value, bool to_device, Graph& graph, Position reader) {
    if (is_on_device(&value) == to_device) return value;
    // Only a lowered node is sure to run a body at most once.
    if (Node* owner = graph.owner; owner && !owner->lowering && value.graph != &graph) {
      return moved(value, to_device, *owner->graph, owner->position);
    }
    std::vector<Value*>& known = copies_[&value];
    for (Value* copy : known) {
      if (copy->graph == nullptr || graph.lies_within(copy->graph)) return *copy;
    }
    Value& copy = *known.emplace_back(model_.new_value(value.name));
    copy.type = value.type;
    copy.type.device = to_device ? device_ : "";
    copy.copy_of = &value;
    if (value.constant) {
      // It is uploaded with the weights.
      copy.constant = value.constant;
      copy.learned = value.learned;
      copy.is_table = value.is_table;
      copy.origin = value.origin;
    } else if (Node* maker = value.producer; maker != nullptr && maker->at_load_time) {
      add_node(value, copy, maker, *maker->graph, std::next(maker->position)).at_load_time = true;
    } else {
      const Node* next = reader != graph.nodes.end() ? *reader : graph.owner;
      add_node(value, copy, to_device || maker == nullptr ? next : maker, graph, reader);
    }
    return copy;
  }

  // It counts as a part of `like`, which may be null.
  Node& add_node(Value& source, Value& copy, const Node* like, Graph& graph, Position before) {
    Node node;
    node.op = is_on_device(&copy) ? model_.target->upload : model_.target->download;
    node.implementation = model_.registry->find_newest(node.op);
    const std::span lowerings = model_.registry->lowerings(device_, node.op);
    if (node.implementation == nullptr || lowerings.empty()) {
      refuse("the device {} copies with {}, which no plugin has and lowers", device_, node.op);
    }
    node.lowering = &lowerings.back();
    node.traits = node.implementation->functions.traits;
    node.inputs = {&source};
    node.outputs = {&copy};
    if (like != nullptr) {
      node.name = like->name;
      node.origin = origin_of(like);
    }
    if (const Node* neighbour = before != graph.nodes.end() ? *before : like) {
      node.path = neighbour->path;
    }
    return *model_.insert(std::move(node), graph, before);
  }

  Model& model_;
  Inferrer& inferrer_;
  std::string device_;
  std::unordered_map<const Value*, std::vector<Value*>> copies_;
};

}  // namespace

void insert_copies(Model& model, Inferrer& inferrer) { Copier(model, inferrer).run(); }

}  // namespace onnxconv::core
