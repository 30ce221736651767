#include "core/phases/rewrite_log.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "core/ir/printer.hpp"
#include "onnxconv/sdk/stages.hpp"

namespace onnxconv::core {

std::string stage_name(int64_t number) {
  using sdk::stage::all;
  const auto later = std::ranges::upper_bound(all, number, {}, &sdk::stage::Named::number);
  if (later == all.begin()) return fmt::format("before {}", later->name);
  return fmt::format("{}{}", is_named_stage(number) ? "" : "after ", std::prev(later)->name);
}

bool is_named_stage(int64_t number) {
  return std::ranges::count(sdk::stage::all, number, &sdk::stage::Named::number) > 0;
}

void RewriteLog::fired(const Rewrite& rewrite, const Node& node, const std::vector<Node*>& added,
                       const Value& result) {
  firings_.push_back({&rewrite, &node});
  if (options_.trace == nullptr) return;
  std::vector<std::string> parts;
  for (const Node* part : added) {
    if (part->graph != nullptr) parts.push_back(part->op);
  }
  if (parts.empty()) {
    parts.push_back(result.has_contents() ? "a constant" : "an existing value");
  }
  trace(rewrite, "fired", node, fmt::format("it became {}", fmt::join(parts, ", ")));
}

void RewriteLog::gave_up(const Rewrite& rewrite, const Node& node, const std::string& reason) {
  if (options_.trace == nullptr || !given_up_.emplace(&rewrite, &node).second) return;
  trace(rewrite, "gave up", node, reason);
}

void RewriteLog::abandoned(const Rewrite& rewrite, const Node& node, const std::string& reason) {
  abandoned_[reason][rewrite.functions.name].insert(&node);
  gave_up(rewrite, node, reason);
}

void RewriteLog::warn_of_cycle(int64_t stage, int sweeps, size_t first) const {
  std::set<std::string> names;
  for (const Firing& firing : std::span(firings_).subspan(first)) {
    names.insert(describe(*firing.rewrite));
  }
  options_.warn(fmt::format(
      "the stage {} ({}) did not settle in {} passes over the graph, and was left as it stood. "
      "These rewrites kept firing, and may undo each other: {}",
      stage, stage_name(stage), sweeps, fmt::join(names, ", ")));
}

void RewriteLog::warn_of_abandoned() const {
  for (const auto& [reason, rewrites] : abandoned_) {
    std::vector<std::string> counts;
    for (const auto& [name, nodes] : rewrites) {
      counts.push_back(
          fmt::format("{} on {} node{}", quote(name), nodes.size(), nodes.size() == 1 ? "" : "s"));
    }
    options_.warn(
        fmt::format("{}, so the rewrites that need that op gave up and the code may be slower: {}",
                    reason, fmt::join(counts, ", ")));
  }
}

void RewriteLog::trace(const Rewrite& rewrite, const char* verb, const Node& node,
                       const std::string& detail) const {
  const oc_rewrite& entry = rewrite.functions;
  fmt::print(*options_.trace, "[{} {}] {} {} on {}: {}\n", entry.stage, stage_name(entry.stage),
             entry.name, verb, describe(node), detail);
}

}  // namespace onnxconv::core
