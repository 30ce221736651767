#include "core/phases/placement.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_set>

#include "core/error.hpp"
#include "core/host/registry.hpp"
#include "core/host/session.hpp"
#include "core/ir/origins.hpp"
#include "core/ir/printer.hpp"

namespace onnxconv::core {
namespace {

// As many as make a shape or its scales.
constexpr int64_t few = 64;
// A larger constant is a weight, and work on it is the model's own.
constexpr int64_t largest_table = 1 << 16;

bool is_fixed(const Value& value) {
  return value.has_contents() || (value.producer != nullptr && value.producer->at_load_time);
}

bool has_few(const Value* value) {
  return value == nullptr ||
         (value->type.is_tensor() && value->type.fixed_size().value_or(INT64_MAX) <= few);
}

// Integers may come in greater numbers, as positions and masks do.
bool is_light(const Value* value) {
  return has_few(value) ||
         (value->type.is_tensor() && !element_type(value->type.element).is_float &&
          value->type.fixed_size().value_or(0) <= largest_table);
}

// The device reads a tensor's shape without a copy.
bool gives_sizes(const Node& node) {
  return node.lowering != nullptr && node.lowering->has_host_output(0);
}

bool has_use(const Node& node, const auto& test) {
  return std::ranges::any_of(node.outputs, [&](const Value* output) {
    return output != nullptr && std::ranges::any_of(output->uses, test);
  });
}

class NodePlacer {
 public:
  explicit NodePlacer(Model& model) : model_(model) {}

  Placement run() {
    offer(model_.main);
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      if (belongs_on_host(**node)) keep_on_host(**node);
    }
    Placement placement;
    for (Node* node : nodes_) {
      if (lies_between_fallbacks(*node)) keep_on_host(*node);
      if (node->lowering != nullptr) ++placement.device_steps;
      if (falls_back(*node)) placement.fallbacks.push_back(node);
    }
    return placement;
  }

 private:
  void offer(Graph& graph) {
    for (Node* node : graph.nodes) {
      for (Graph* body : node->bodies()) {
        offer(*body);
      }
      node->lowering = node->at_load_time ? nullptr : find_lowering(*node);
      if (node->at_load_time) continue;
      nodes_.push_back(node);
      if (depends_on_sizes_alone(*node)) from_sizes_.insert(node);
      if (is_within_reach(*node)) within_reach_.insert(node);
    }
  }

  const Lowering* find_lowering(Node& node) const {
    for (const std::string& op : {node.op, std::string()}) {
      const std::span all = model_.registry->lowerings(model_.target->name, op);
      for (auto lowering = all.rbegin(); lowering != all.rend(); ++lowering) {
        // An override means something else by the op's name.
        const bool is_outdated =
            !op.empty() && node.implementation->overrides && lowering->plugin->built_in;
        if (!is_outdated && fits(node, *lowering) && supports(node, *lowering)) return &*lowering;
      }
    }
    return nullptr;
  }

  bool fits(const Node& node, const Lowering& lowering) const {
    const auto fits_all = [&](const std::vector<Value*>& values, auto is_on_host) {
      for (size_t i = 0; i < values.size(); ++i) {
        if (values[i] == nullptr || (lowering.*is_on_host)(i)) continue;
        if (!fits_device(model_, values[i]->type)) return false;
      }
      return true;
    };
    // The results of bodies stay where those leave them.
    return fits_all(node.inputs, &Lowering::has_host_input) &&
           (!node.bodies().empty() || fits_all(node.outputs, &Lowering::has_host_output));
  }

  bool supports(Node& node, const Lowering& lowering) const {
    if (lowering.functions.supports == nullptr) return true;
    Session session{.model = model_, .node = node, .plugin = lowering.plugin};
    try {
      return session.call(lowering.functions.supports, lowering.functions.data) != 0;
    } catch (const ModelError& error) {
      refuse("{}: the lowering of {} failed: {}", describe(node), describe(*lowering.plugin),
             error.what());
    }
  }

  bool depends_on_sizes_alone(const Node& node) const {
    if ((node.traits & OC_RANDOM) != 0 || !node.bodies().empty()) return false;
    return std::ranges::all_of(node.inputs, [&](const Value* input) {
      return input == nullptr || from_sizes_.contains(input->producer) ||
             (is_fixed(*input) && input->type.fixed_size() <= largest_table);
    });
  }

  // Whether the host could run it for the download of a few numbers at most.
  bool is_within_reach(const Node& node) const {
    const auto can_be_on_host = [&](const Node* maker) {
      return maker == nullptr || maker->lowering == nullptr || gives_sizes(*maker) ||
             from_sizes_.contains(maker) || within_reach_.contains(maker);
    };
    return node.bodies().empty() && std::ranges::all_of(node.inputs, [&](const Value* input) {
             return has_few(input) || (is_light(input) && can_be_on_host(input->producer));
           });
  }

  // Its readers have been placed.
  bool belongs_on_host(const Node& node) const {
    const bool gives_light = std::ranges::all_of(node.outputs, is_light);
    if (from_sizes_.contains(&node)) {
      return node.lowering == nullptr || gives_light ||
             has_use(node, std::not_fn(is_read_on_device));
    }
    const auto steers = [&](const Value::Use& use) {
      return use.node->lowering != nullptr ? !is_read_on_device(use) : kept_.contains(use.node);
    };
    return gives_light && !gives_sizes(node) && within_reach_.contains(&node) &&
           has_use(node, steers);
  }

  // Two copies would cost more than such a step. What it reads has been placed.
  bool lies_between_fallbacks(const Node& node) {
    if (node.lowering == nullptr || (node.traits & (OC_ELEMENTWISE | OC_MOVES_DATA)) == 0 ||
        has_use(node, is_read_on_device)) {
      return false;
    }
    bool follows_one = false;
    for (const Value* input : node.inputs) {
      const Node* producer = input != nullptr ? input->producer : nullptr;
      if (producer == nullptr || is_fixed(*input)) continue;
      if (producer->lowering != nullptr) return false;
      follows_one = follows_one || falls_back(*producer);
    }
    return follows_one;
  }

  void keep_on_host(Node& node) {
    node.lowering = nullptr;
    kept_.insert(&node);
  }

  bool falls_back(const Node& node) const {
    return node.lowering == nullptr && !kept_.contains(&node);
  }

  Model& model_;
  /// Those that run in a call, each after its bodies.
  std::vector<Node*> nodes_;
  std::unordered_set<const Node*> from_sizes_;
  std::unordered_set<const Node*> within_reach_;
  /// Those that are on the host by choice.
  std::unordered_set<const Node*> kept_;
};

std::string describe_fallback(const Node& node) {
  std::vector<std::string> types;
  for (const Value* input : node.inputs) {
    if (input == nullptr) continue;
    const std::string name(element_type(input->type.element).name);
    if (std::ranges::count(types, name) == 0) types.push_back(name);
  }
  return fmt::format("{}{}{}", node.op, types.empty() ? "" : " on ", fmt::join(types, ", "));
}

}  // namespace

bool fits_device(const Model& model, const Type& type) {
  return type.is_tensor() && type.element < 64 && (model.target->elements >> type.element & 1) != 0;
}

bool is_read_on_device(const Value::Use& use) {
  return use.node->lowering != nullptr && !use.node->lowering->has_host_input(use.input);
}

Placement place_nodes(Model& model) { return NodePlacer(model).run(); }

std::vector<std::string> report_fallbacks(const Placement& placement, const Options& options) {
  std::vector<std::string> lines;
  for (const Node* node : placement.fallbacks) {
    lines.push_back(fmt::format("{}: {} has no kernel for this form of {}",
                                describe(*origin_of(node)), options.device,
                                describe_fallback(*node)));
  }
  std::vector shown(lines.begin(),
                    lines.begin() + std::min<ptrdiff_t>(std::ssize(lines), max_problems));
  if (shown.size() < lines.size()) {
    shown.push_back(fmt::format("{} has no kernel for {} more steps", options.device,
                                lines.size() - shown.size()));
  }
  if (!options.fallback && !lines.empty()) {
    refuse("{}\nwithout --no-fallback, such steps run on the CPU", fmt::join(shown, "\n"));
  }
  for (const std::string& line : shown) {
    options.warn(line + ", so the CPU takes over");
  }
  return lines;
}

}  // namespace onnxconv::core
