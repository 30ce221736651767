#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/host/session.hpp"
#include "core/ir/exactness.hpp"
#include "core/ir/origins.hpp"
#include "core/ir/printer.hpp"
#include "core/phases/simplify.hpp"

namespace onnxconv::core {
namespace {

// Only rewrites that undo each other get this far.
constexpr int max_sweeps = 32;
constexpr int max_changes_at_a_node = 1000;

class Stage {
 public:
  Stage(Model& model, Inferrer& inferrer, std::set<const Plugin*>& used)
      : model_(model), inferrer_(inferrer), used_(used) {}

  void add(const Rewrite& rewrite) { by_op_[rewrite.functions.op].push_back(&rewrite); }

  void run() {
    for (int sweep = 0; sweep < max_sweeps && visit(model_.main); ++sweep) {
      remove_redundancy(model_);
    }
  }

 private:
  // New nodes are tried at once, so a change travels down a chain within one sweep.
  bool visit(Graph& graph) {
    bool changed = false;
    for (Node* start : std::vector(graph.nodes.begin(), graph.nodes.end())) {
      if (start->graph == nullptr) continue;
      for (Graph* body : start->bodies()) {
        changed = visit(*body) || changed;
      }
      std::vector<Node*> pending{start};
      for (int changes = 0; !pending.empty() && changes < max_changes_at_a_node;) {
        Node* node = pending.back();
        pending.pop_back();
        if (!try_all(*node, pending)) continue;
        changed = true;
        ++changes;
      }
    }
    return changed;
  }

  bool try_all(Node& node, std::vector<Node*>& pending) {
    if (node.graph == nullptr || node.implementation->overrides) return false;
    // A node that only a symbol keeps alive was rewritten already.
    const auto is_used = [](const Value* output) {
      return output != nullptr && (!output->uses.empty() || output->output_uses > 0);
    };
    if (std::ranges::none_of(node.outputs, is_used)) return false;
    for (const std::string& op : {node.op, std::string()}) {
      const auto rewrites = by_op_.find(op);
      if (rewrites == by_op_.end()) continue;
      for (const Rewrite* rewrite : rewrites->second) {
        if (apply(*rewrite, node, pending)) return true;
      }
    }
    return false;
  }

  bool apply(const Rewrite& rewrite, Node& node, std::vector<Node*>& pending) {
    Session session{.model = model_, .node = node, .inferrer = &inferrer_, .rewriting = true};
    try {
      session.call(rewrite.functions.apply, rewrite.functions.data);
    } catch (const ModelError& error) {
      refuse("{}: the rewrite {} of the plugin {} failed: {}. -O0 turns rewrites off",
             describe(node), rewrite.functions.name, rewrite.plugin->name, error.what());
    } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): its nodes are removed below
    }
    for (Value* value : session.replaced) {
      inherit_origins(*current(value), session.new_nodes, remove_if_dead({value->producer}));
    }
    if (session.replaced.empty()) forget_symbols(session.new_nodes);
    remove_if_dead(session.new_nodes);
    if (session.replaced.empty()) return false;
    for (const Node* added : session.new_nodes) {
      if (added->graph != nullptr) mark_exact_operands(*added);
    }
    pending.insert(pending.end(), session.new_nodes.rbegin(), session.new_nodes.rend());
    used_.insert(rewrite.plugin);
    return true;
  }

  static void forget_symbols(const std::vector<Node*>& nodes) {
    for (const Node* node : nodes) {
      for (Value* output : node->outputs) {
        if (output != nullptr) output->symbols.clear();
      }
    }
  }

  // At once, so that the next rewrite counts a value's users rightly. Gives the removed nodes.
  std::vector<Node*> remove_if_dead(std::vector<Node*> suspects) {
    std::vector<Node*> removed;
    while (!suspects.empty()) {
      Node* node = suspects.back();
      suspects.pop_back();
      if (node == nullptr || node->graph == nullptr || !is_dead(*node)) continue;
      model_.remove(*node);
      removed.push_back(node);
      for (const Value* input : node->inputs) {
        if (input != nullptr) suspects.push_back(input->producer);
      }
    }
    return removed;
  }

  Model& model_;
  Inferrer& inferrer_;
  std::set<const Plugin*>& used_;
  std::map<std::string, std::vector<const Rewrite*>> by_op_;
};

}  // namespace

std::set<const Plugin*> run_rewrites(Model& model, Inferrer& inferrer) {
  find_exact_values(model.main);
  std::set<const Plugin*> used;
  std::map<int64_t, Stage> stages;
  for (const Rewrite& rewrite : inferrer.registry().rewrites()) {
    stages.try_emplace(rewrite.functions.stage, model, inferrer, used).first->second.add(rewrite);
  }
  for (auto& [number, stage] : stages) {
    stage.run();
  }
  return used;
}

}  // namespace onnxconv::core
