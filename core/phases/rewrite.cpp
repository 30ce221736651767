#include <algorithm>
#include <map>
#include <utility>

#include "core/error.hpp"
#include "core/host/session.hpp"
#include "core/ir/exactness.hpp"
#include "core/ir/origins.hpp"
#include "core/ir/printer.hpp"
#include "core/phases/placement.hpp"
#include "core/phases/schedule.hpp"
#include "core/phases/simplify.hpp"
#include "onnxconv/sdk/stages.hpp"

namespace onnxconv::core {
namespace {

// Only rewrites that undo each other get this far.
constexpr int max_sweeps = 32;
constexpr int max_changes_at_a_node = 1000;

class Stage {
 public:
  Stage(int64_t number, Model& model, Inferrer& inferrer, RewriteLimit limit, RewriteLog& log)
      : number_(number),
        model_(model),
        inferrer_(inferrer),
        most_firings_(number < limit.spared_stage ? limit.changes : SIZE_MAX),
        log_(log) {}

  void add(const Rewrite& rewrite) { by_op_[rewrite.functions.op].push_back(&rewrite); }

  // A node that reaches its limit is met again by the next sweep, so only the last sweep tells.
  void run() {
    size_t before_sweep = 0;
    for (int sweep = 0; sweep < max_sweeps; ++sweep) {
      before_sweep = log_.firings().size();
      if (!visit(model_.main)) return;
      remove_redundancy(model_);
    }
    log_.warn_of_cycle(number_, max_sweeps, before_sweep);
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
    if (node.graph == nullptr || log_.firings().size() >= most_firings_) return false;
    // A node that only a symbol keeps alive was rewritten already.
    const auto is_used = [](const Value* output) {
      return output != nullptr && (!output->uses.empty() || output->output_uses > 0);
    };
    if (std::ranges::none_of(node.outputs, is_used)) return false;
    for (const std::string& op : {node.op, std::string()}) {
      const auto rewrites = by_op_.find(op);
      if (rewrites == by_op_.end()) continue;
      for (const Rewrite* rewrite : rewrites->second) {
        if (!node.implementation->overrides) {
          if (apply(*rewrite, node, pending)) return true;
        } else if (!op.empty()) {
          log_.gave_up(*rewrite, node, describe_override(*node.implementation));
        }
      }
    }
    return false;
  }

  bool apply(const Rewrite& rewrite, Node& node, std::vector<Node*>& pending) {
    Session session{.model = model_, .node = node, .inferrer = &inferrer_, .rewriting = true};
    session.plugin = rewrite.plugin;
    try {
      session.call(rewrite.functions.apply, rewrite.functions.data);
    } catch (const ModelError& error) {
      refuse("{}: the rewrite {} failed: {}. --disable-rewrite turns it off", describe(node),
             describe(rewrite), error.what());
    } catch (const Abandoned& reason) {
      log_.abandoned(rewrite, node, reason.what());
    }
    for (Value* value : session.replaced) {
      inherit_origins(*current(value), session.new_nodes, remove_if_dead({value->producer}));
    }
    if (session.replaced.empty()) forget_symbols(session.new_nodes);
    remove_if_dead(session.new_nodes);
    if (session.replaced.empty()) {
      if (!session.new_nodes.empty())
        log_.gave_up(rewrite, node, "it did not use the nodes that it made");
      return false;
    }
    for (const Node* added : session.new_nodes) {
      if (added->graph != nullptr) mark_exact_operands(*added);
    }
    pending.insert(pending.end(), session.new_nodes.rbegin(), session.new_nodes.rend());
    log_.fired(rewrite, node, session.new_nodes, *current(session.replaced.front()));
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

  int64_t number_;
  Model& model_;
  Inferrer& inferrer_;
  size_t most_firings_;
  RewriteLog& log_;
  std::map<std::string, std::vector<const Rewrite*>> by_op_;
};

}  // namespace

std::vector<Firing> run_rewrites(Model& model, Inferrer& inferrer, const Options& options) {
  find_exact_values(model.main);
  RewriteLog log(options);
  std::map<int64_t, Stage> stages;
  for (const Rewrite& rewrite : inferrer.registry().rewrites()) {
    if (std::ranges::count(options.disabled_rewrites, rewrite.functions.name) > 0) continue;
    const int64_t number = rewrite.functions.stage;
    stages.try_emplace(number, number, model, inferrer, options.rewrite_limit, log)
        .first->second.add(rewrite);
  }
  bool must_place = model.target != nullptr;
  for (auto& [number, stage] : stages) {
    if (number >= sdk::stage::pack && std::exchange(must_place, false)) {
      schedule(model);
      place_nodes(model);
    }
    stage.run();
  }
  log.warn_of_abandoned();
  return log.firings();
}

}  // namespace onnxconv::core
