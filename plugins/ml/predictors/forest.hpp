// Decision trees as ONNX describes them, and as the kernel wants them.
#pragma once

#include <cstdint>
#include <vector>

#include "predictor.hpp"

namespace predictors {

/// In the order of TreeEnsemble's nodes_modes.
enum class Comparison : uint8_t { leq, lt, gte, gt, eq, neq, member };

/// The index of a split, or ~index of a leaf.
using Link = int64_t;

struct Split {
  int64_t feature;
  Comparison comparison;
  /// The threshold, or the members.
  std::vector<double> values;
  bool missing_is_true;
  Link yes;
  Link no;
};

struct Vote {
  int64_t target;
  double weight;
};

/// Branches may join again, as those of LightGBM's categories do.
struct Forest {
  std::vector<Link> roots;
  std::vector<Split> splits;
  std::vector<std::vector<Vote>> leaves;
  /// One for each target.
  std::vector<double> base;
  /// The name of an Aggregate.
  std::string aggregate = "sum";
};

/// The trees of a TreeEnsembleClassifier, whose votes are the attributes that start with "class",
/// or of a TreeEnsembleRegressor ("target"). The base may be empty.
Forest read_listed_forest(const Node& node, const std::string& votes);
/// The trees of a TreeEnsemble, without a base.
Forest read_indexed_forest(const Node& node);

/// The weights of the kernel's Forest.
struct PackedForest {
  /// Refuses a cycle, and a link, feature or target that is out of range.
  PackedForest(const Forest& forest, Element element);

  /// An expression for the raw scores.
  Code scores(Value x) const;

  Value trees;
  std::string aggregate;
  /// One more than the last feature that is tested.
  int64_t features = 0;
  Value nodes;
  Value columns;
  Value targets;
  Value votes;
  Value base;
};

}  // namespace predictors
