#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "forest.hpp"

namespace predictors {
namespace {

// Attributes that are the columns of one table, and so have one length.
class Table {
 public:
  Table(const Node& node, std::string first) : node_(node), first_(std::move(first)) {
    size_ = node.get<Int64s>(first_).size();
  }

  size_t size() const { return size_; }

  template <class T>
  std::vector<T> check(const std::string& name, std::vector<T> column) const {
    require(column.size() == size_, name, " has ", column.size(), " entries, but ", first_, " has ",
            size_);
    return column;
  }

  Int64s ints(const std::string& name) const { return check(name, node_.get<Int64s>(name)); }

  Int64s flags(const std::string& name) const {
    return node_.get<Int64s>(name, {}).empty() ? Int64s(size_) : ints(name);
  }

  std::vector<double> numbers(const std::string& name) const {
    return check(name, read_numbers(node_, name));
  }

  static std::vector<double> read_numbers(const Node& node, const std::string& name) {
    return one_attribute_of(node, {name, name + "_as_tensor"})
        .numbers()
        .value_or(std::vector<double>());
  }

 private:
  Node node_;
  std::string first_;
  size_t size_;
};

Comparison to_comparison(const std::string& mode) {
  constexpr std::array<std::string_view, 6> names{"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                                  "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
  const auto* found = std::find(names.begin(), names.end(), mode);
  require(found != names.end(), "the node mode \"", mode, "\" is not known");
  return static_cast<Comparison>(found - names.begin());
}

// Finds the nodes of the older ops, which are named by a tree and a number within it.
class Directory {
 public:
  void add(int64_t tree, int64_t id, Link link) {
    require(links_.try_emplace({tree, id}, link).second, "tree ", tree, " has two nodes ", id);
  }

  Link find(int64_t tree, int64_t id) const {
    const auto found = links_.find({tree, id});
    if (found == links_.end()) fail("tree ", tree, " has no node ", id);
    return found->second;
  }

 private:
  std::map<std::pair<int64_t, int64_t>, Link> links_;
};

void read_votes(const Node& node, const std::string& prefix, const Directory& directory,
                Forest& forest) {
  const Table table(node, prefix + "_ids");
  const Int64s targets = table.ints(prefix + "_ids");
  const Int64s trees = table.ints(prefix + "_treeids");
  const Int64s ids = table.ints(prefix + "_nodeids");
  const std::vector<double> weights = table.numbers(prefix + "_weights");
  for (size_t i = 0; i < table.size(); ++i) {
    // Old exporters also give weights to splits, where they have no effect.
    const Link link = directory.find(trees[i], ids[i]);
    if (link < 0) forest.leaves[~link].push_back({targets[i], weights[i]});
  }
}

}  // namespace

Forest read_listed_forest(const Node& node, const std::string& votes) {
  node.ignore("nodes_hitrates");
  node.ignore("nodes_hitrates_as_tensor");
  const Table table(node, "nodes_nodeids");
  const Int64s ids = table.ints("nodes_nodeids");
  const Int64s trees = table.ints("nodes_treeids");
  const Int64s features = table.ints("nodes_featureids");
  const Int64s yes = table.ints("nodes_truenodeids");
  const Int64s no = table.ints("nodes_falsenodeids");
  const Int64s missing = table.flags("nodes_missing_value_tracks_true");
  const std::vector<double> thresholds = table.numbers("nodes_values");
  const auto modes = table.check("nodes_modes", node.get<std::vector<std::string>>("nodes_modes"));

  Forest forest;
  Directory directory;
  std::set<int64_t> started;
  Link splits = 0;
  for (size_t i = 0; i < table.size(); ++i) {
    const Link link = modes[i] == "LEAF" ? ~std::ssize(forest.leaves) : splits++;
    if (link < 0) forest.leaves.emplace_back();
    directory.add(trees[i], ids[i], link);
    if (started.insert(trees[i]).second) forest.roots.push_back(link);
  }
  for (size_t i = 0; i < table.size(); ++i) {
    if (modes[i] == "LEAF") continue;
    forest.splits.push_back({.feature = features[i],
                             .comparison = to_comparison(modes[i]),
                             .values = {thresholds[i]},
                             .missing_is_true = missing[i] != 0,
                             .yes = directory.find(trees[i], yes[i]),
                             .no = directory.find(trees[i], no[i])});
  }
  const std::set<Link> roots(forest.roots.begin(), forest.roots.end());
  for (const Split& split : forest.splits) {
    require(!roots.contains(split.yes) && !roots.contains(split.no),
            "a tree's first node has a parent: either it is not the root, or there is a cycle");
  }
  read_votes(node, votes, directory, forest);
  forest.base = Table::read_numbers(node, "base_values");
  return forest;
}

Forest read_indexed_forest(const Node& node) {
  node.ignore("nodes_hitrates");
  Forest forest;
  const Table leaves(node, "leaf_targetids");
  const Int64s targets = leaves.ints("leaf_targetids");
  const std::vector<double> weights = leaves.numbers("leaf_weights");
  for (size_t i = 0; i < leaves.size(); ++i) {
    forest.leaves.push_back({{targets[i], weights[i]}});
  }

  const Table table(node, "nodes_featureids");
  const auto to_link = [](int64_t index, bool is_leaf) {
    require(index >= 0, "there is no node or leaf ", index);
    return is_leaf ? ~index : index;
  };
  const auto read_links = [&](const std::string& side) {
    Int64s links = table.ints("nodes_" + side + "nodeids");
    const Int64s are_leaves = table.ints("nodes_" + side + "leafs");
    std::transform(links.begin(), links.end(), are_leaves.begin(), links.begin(), to_link);
    return links;
  };
  const Int64s features = table.ints("nodes_featureids");
  const Int64s yes = read_links("true");
  const Int64s no = read_links("false");
  const Int64s missing = table.flags("nodes_missing_value_tracks_true");
  const std::vector<double> thresholds = table.numbers("nodes_splits");
  const Int64s modes =
      table.check("nodes_modes", node.get<Value>("nodes_modes").ints().value_or(Int64s()));
  const std::vector<double> members = Table::read_numbers(node, "membership_values");
  auto member = members.begin();
  for (size_t i = 0; i < table.size(); ++i) {
    require(modes[i] >= 0 && modes[i] <= 6, "the node mode ", modes[i], " is not from 0 to 6");
    Split split{features[i],     static_cast<Comparison>(modes[i]),
                {thresholds[i]}, missing[i] != 0,
                yes[i],          no[i]};
    if (split.comparison == Comparison::member) {
      require(member != members.end(), "membership_values has no set for node ", i);
      const auto end = std::find_if(member, members.end(), [](double v) { return std::isnan(v); });
      split.values.assign(member, end);
      member = end == members.end() ? end : end + 1;
    }
    forest.splits.push_back(std::move(split));
  }
  for (const int64_t root : node.get<Int64s>("tree_roots")) {
    forest.roots.push_back(to_link(root, false));
  }
  return forest;
}

}  // namespace predictors
