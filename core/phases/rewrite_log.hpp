// What the rewrites did and failed to do, for the trace and for warnings.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/host/registry.hpp"
#include "core/ir/graph.hpp"
#include "core/options.hpp"

namespace onnxconv::core {

/// One change that a rewrite made to the graph.
struct Firing {
  const Rewrite* rewrite;
  const Node* node;
};

/// "lower", or "after lower" for a number that sdk/stages.hpp does not name.
std::string stage_name(int64_t number);
bool is_named_stage(int64_t number);

class RewriteLog {
 public:
  explicit RewriteLog(const Options& options) : options_(options) {}

  const std::vector<Firing>& firings() const { return firings_; }

  /// `added` are the new nodes, of which some may be gone again.
  void fired(const Rewrite& rewrite, const Node& node, const std::vector<Node*>& added,
             const Value& result);
  /// Only for the trace, which has it once however often the rewrite is tried on the node.
  void gave_up(const Rewrite& rewrite, const Node& node, const std::string& reason);
  /// The same for a reason that deserves a warning.
  void abandoned(const Rewrite& rewrite, const Node& node, const std::string& reason);

  /// Warns of a stage whose last sweep still made the firings from `first` on.
  void warn_of_cycle(int64_t stage, int sweeps, size_t first) const;
  /// Gives one warning for each reason for which rewrites were abandoned.
  void warn_of_abandoned() const;

 private:
  void trace(const Rewrite& rewrite, const char* verb, const Node& node,
             const std::string& detail) const;

  const Options& options_;
  std::vector<Firing> firings_;
  std::set<std::pair<const Rewrite*, const Node*>> given_up_;
  /// For each reason, the nodes of each rewrite.
  std::map<std::string, std::map<std::string, std::set<const Node*>>> abandoned_;
};

}  // namespace onnxconv::core
