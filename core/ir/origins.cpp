#include "core/ir/origins.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace onnxconv::core {
namespace {

// The nodes among `added` that a value depends on, the nearest first.
std::vector<Node*> makers_of(const Value& value, std::span<Node* const> added) {
  std::vector<Node*> makers;
  const auto visit = [&](const Value* each) {
    if (each != nullptr && std::ranges::find(added, each->producer) != added.end() &&
        std::ranges::find(makers, each->producer) == makers.end()) {
      makers.push_back(each->producer);
    }
  };
  visit(&value);
  for (size_t i = 0; i < makers.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    std::ranges::for_each(makers[i]->inputs, visit);
  }
  return makers;
}

}  // namespace

const Node* origin_of(const Node* node) { return node->origin != nullptr ? node->origin : node; }

std::vector<const Node*> origins(const Node& node) {
  std::vector<const Node*> all = node.absorbed;
  all.push_back(origin_of(&node));
  std::ranges::sort(all, {}, &Node::id);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

void inherit_origins(const Value& replacement, std::span<Node* const> added,
                     std::span<Node* const> removed) {
  const std::vector<Node*> makers = makers_of(replacement, added);
  if (makers.empty()) return;
  for (Node* old : removed) {
    // Its like, if it was only moved. Otherwise the main step, and no conversion around that.
    Node& heir = **std::ranges::max_element(makers, {}, [&](const Node* node) {
      return std::tuple(node->op == old->op, (node->traits & OC_MOVES_DATA) == 0,
                        node->inputs.size());
    });
    // A conversion that a rewrite put around a step does none of the file's work.
    const bool converts = (old->traits & OC_MOVES_DATA) != 0 || old->inputs.size() < 2;
    if (old->origin == nullptr || !converts) heir.absorbed.push_back(origin_of(old));
    std::ranges::copy(std::exchange(old->absorbed, {}), std::back_inserter(heir.absorbed));
  }
}

}  // namespace onnxconv::core
