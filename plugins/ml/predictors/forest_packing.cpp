// Turns every kind of split into tests of the form `column <= threshold`, and lays those out.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <map>
#include <span>

#include "forest.hpp"
#include "onnxconv/kernels/tree_node.hpp"

namespace predictors {
namespace {

void check_links(const Forest& forest) {
  require(!forest.roots.empty(), "there are no trees");
  const auto check = [&](Link link) {
    require(link < std::ssize(forest.splits), "there is no node ", link);
    require(~link < std::ssize(forest.leaves), "there is no leaf ", ~link);
  };
  std::for_each(forest.roots.begin(), forest.roots.end(), check);
  Int64s parents(forest.splits.size());
  for (const Split& split : forest.splits) {
    for (const Link child : {split.yes, split.no}) {
      check(child);
      if (child >= 0) ++parents[child];
    }
  }
  // Splits without a parent are taken away until none is left, unless there is a cycle.
  std::vector<Link> orphans;
  for (Link link = 0; link < std::ssize(parents); ++link) {
    if (parents[link] == 0) orphans.push_back(link);
  }
  for (size_t i = 0; i < orphans.size(); ++i) {
    for (const Link child : {forest.splits[orphans[i]].yes, forest.splits[orphans[i]].no}) {
      if (child >= 0 && --parents[child] == 0) orphans.push_back(child);
    }
  }
  require(orphans.size() == parents.size(), "the nodes of a tree form a cycle");
}

// The number line, cut into stretches. Each ends at its cut, inclusive, and the last has none.
template <class T>
struct Stretches {
  static constexpr T infinity = std::numeric_limits<T>::infinity();

  explicit Stretches(const Split& split) {
    const Comparison comparison = split.comparison;
    if (comparison < Comparison::eq) {
      const double threshold = split.values.front();
      const bool holds_below = comparison == Comparison::leq || comparison == Comparison::lt;
      const bool inclusive = comparison == Comparison::leq || comparison == Comparison::gt;
      if (std::isnan(threshold)) {
        links.push_back(split.no);
        return;
      }
      links.push_back(holds_below ? split.yes : split.no);
      continue_with(holds_below ? split.no : split.yes, last_before(threshold, inclusive));
      return;
    }
    const bool negated = comparison == Comparison::neq;
    links.push_back(negated ? split.yes : split.no);
    std::vector<double> members = split.values;
    std::erase_if(members, [](double member) { return static_cast<T>(member) != member; });
    std::sort(members.begin(), members.end());
    members.erase(std::unique(members.begin(), members.end()), members.end());
    for (const double member : members) {
      continue_with(negated ? split.no : split.yes, last_before(member, false));
      continue_with(negated ? split.yes : split.no, last_before(member, true));
    }
  }

  // The largest T below a bound, or up to it. If there is none it is NaN, which nothing is below.
  static T last_before(double bound, bool inclusive) {
    const auto nearest = static_cast<T>(bound);
    if (nearest < bound || (inclusive && nearest == bound)) return nearest;
    return nearest == -infinity ? std::numeric_limits<T>::quiet_NaN()
                                : std::nextafter(nearest, -infinity);
  }

  void continue_with(Link link, T cut) {
    cuts.push_back(cut);
    links.push_back(link);
  }

  // The same for the negative of the number: x <= c unless -x < -c.
  void mirror() {
    std::reverse(links.begin(), links.end());
    std::reverse(cuts.begin(), cuts.end());
    for (T& cut : cuts) {
      cut = std::isnan(cut) ? infinity : last_before(-cut, false);
    }
  }

  std::vector<T> cuts;
  std::vector<Link> links;
};

template <class T>
class Packer {
 public:
  explicit Packer(const Forest& forest) : forest_(forest), tests_(forest.splits.size()) {
    for (size_t i = 0; i < forest.splits.size(); ++i) {
      const Test test = lower(forest.splits[i]);
      tests_[i] = test;
    }
    for (const std::vector<Vote>& leaf : forest.leaves) {
      first_votes_.push_back(add_votes(leaf));
    }
    children_.resize(tests_.size());
    nodes_.resize(forest.roots.size());
    for (size_t tree = 0; tree < forest.roots.size(); ++tree) {
      lay_out(tree);
    }
  }

  void write(PackedForest& packed) const {
    const NewConstant<int32_t> nodes =
        new_constant<int32_t>({std::ssize(nodes_), sizeof(Node) / sizeof(int32_t)});
    std::memcpy(nodes.data.data(), nodes_.data(), nodes.data.size_bytes());
    packed.nodes = as_table(as_weight("tree_nodes", nodes.value));
    packed.columns = as_table(new_weight("tree_columns", {std::ssize(columns_)}, columns_));
    packed.targets = as_table(new_weight("leaf_targets", {std::ssize(targets_)}, targets_));
    packed.votes = as_table(new_weight("leaf_votes", {std::ssize(votes_)}, votes_));
  }

 private:
  using Node = onnxconv::TreeNode<T>;

  // A split's first test has the split's own index, so links stay valid.
  struct Test {
    int32_t column;
    T threshold;
    Link first;
    Link second;
  };

  static int32_t to_index(size_t index) {
    require(index < INT32_MAX, "the trees are too large");
    return static_cast<int32_t>(index);
  }

  int32_t column_of(int32_t feature) {
    const auto [entry, is_new] = column_indices_.try_emplace(feature, columns_.size() + 1);
    if (is_new) columns_.push_back(feature);
    return entry->second;
  }

  // A NaN fails every test, so it ends in the last stretch, which must lead the right way.
  Test lower(const Split& split) {
    require(split.feature >= 0 && split.feature < INT32_MAX, "there is no feature ", split.feature);
    auto feature = static_cast<int32_t>(split.feature);
    Stretches<T> line(split);
    const bool nan_holds = split.missing_is_true || split.comparison == Comparison::neq;
    const Link missing = nan_holds ? split.yes : split.no;
    if (line.links.back() != missing && line.links.front() == missing) {
      line.mirror();
      feature = ~feature;
    } else if (line.links.back() != missing || line.cuts.empty()) {
      line.continue_with(missing, line.infinity);
    }
    return bisect(column_of(feature), line.cuts, line.links);
  }

  Test bisect(int32_t column, std::span<const T> cuts, std::span<const Link> links) {
    const auto branch = [&](size_t first, size_t count) {
      if (count == 0) return links[first];
      const Test test = bisect(column, cuts.subspan(first, count), links.subspan(first, count + 1));
      tests_.push_back(test);
      return std::ssize(tests_) - 1;
    };
    const size_t middle = cuts.size() / 2;
    return {column, cuts[middle], branch(0, middle), branch(middle + 1, cuts.size() - middle - 1)};
  }

  // Leaves with the same votes share them, which keeps those of a random forest in the cache.
  int32_t add_votes(std::vector<Vote> leaf) {
    for (const Vote& vote : leaf) {
      require(vote.target >= 0 && vote.target < std::ssize(forest_.base),
              "a leaf votes for target ", vote.target, ", but there are ", forest_.base.size());
    }
    const bool adds = forest_.aggregate == "sum" || forest_.aggregate == "average";
    if (adds) std::erase_if(leaf, [](const Vote& vote) { return vote.weight == 0; });
    if (leaf.empty()) leaf.push_back({0, adds ? 0 : std::nan("")});
    const std::string bytes(reinterpret_cast<const char*>(leaf.data()), leaf.size() * sizeof(Vote));
    const auto [entry, is_new] = known_leaves_.try_emplace(bytes, to_index(votes_.size()));
    if (!is_new) return entry->second;
    for (const Vote& vote : leaf) {
      targets_.push_back(static_cast<int32_t>(&vote == &leaf.back() ? vote.target : ~vote.target));
      votes_.push_back(static_cast<T>(vote.weight));
    }
    return entry->second;
  }

  // Depth first, so that a walk's next nodes are often in the same cache line.
  void lay_out(size_t tree) {
    std::vector<std::pair<int32_t, Link>> pending{{to_index(tree), forest_.roots[tree]}};
    while (!pending.empty()) {
      const auto [slot, link] = pending.back();
      pending.pop_back();
      if (link < 0) {
        nodes_[slot].first = slot - 1;
        nodes_[slot].vote = first_votes_[~link];
        continue;
      }
      const Test& test = tests_[link];
      int32_t& children = children_[link];
      if (children == 0) {
        children = to_index(nodes_.size());
        nodes_.resize(nodes_.size() + 2);
        pending.emplace_back(children + 1, test.second);
        pending.emplace_back(children, test.first);
      }
      nodes_[slot] = {test.column, children, {test.threshold}};
    }
  }

  const Forest& forest_;
  std::vector<Test> tests_;
  std::vector<int32_t> children_;
  std::vector<Node> nodes_;
  std::map<int32_t, int32_t> column_indices_;
  std::vector<int32_t> columns_;
  std::map<std::string, int32_t> known_leaves_;
  std::vector<int32_t> first_votes_;
  std::vector<int32_t> targets_;
  std::vector<T> votes_;
};

}  // namespace

PackedForest::PackedForest(const Forest& forest, Element element)
    : trees(new_weight("tree_count", {}, Int64s{std::ssize(forest.roots)})),
      aggregate(forest.aggregate),
      base(as_weight("base_values", constant(element, {std::ssize(forest.base)}, forest.base))) {
  check_links(forest);
  if (element == Element::float64) {
    Packer<double>(forest).write(*this);
  } else {
    Packer<float>(forest).write(*this);
  }
  for (const Split& split : forest.splits) {
    features = std::max(features, split.feature + 1);
  }
}

Code PackedForest::scores(Value x) const {
  include_kernel("tree_ensemble.hpp");
  return call(templated("tree_ensemble", base.element()), "ctx", x,
              Options("trees", item(trees))
                  .add("nodes", nodes)
                  .add("columns", columns)
                  .add("targets", targets)
                  .add("votes", votes)
                  .add("base", base)
                  .add("aggregate", Code::raw("Aggregate::" + aggregate), "Aggregate::sum"));
}

}  // namespace predictors
