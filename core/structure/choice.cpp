// Which blocks become functions: those that recur, and those of a function that would be long.
#include <algorithm>

#include "core/structure/blocks.hpp"

namespace onnxconv::core {
namespace {

// A function with no more statements than this is not cut any further. One that calls a recurring
// block reads best as a short list of calls.
constexpr size_t short_function = 24;
constexpr size_t short_caller = 10;
constexpr size_t shortest_function = 3;
constexpr size_t most_results = 4;
// A compiler's time grows faster than a function does.
constexpr size_t longest_function = 120;
constexpr size_t longest_part = 48;

class Chooser {
 public:
  explicit Chooser(BlockMaker& maker) : maker_(maker), flow_(maker.flow()) {}

  void run(Block& forward) {
    count_calls(forward);
    choose(forward);
    shorten(forward);
  }

 private:
  // What a block amounts to where it is no function.
  struct Size {
    size_t statements = 0;
    bool calls = false;
  };

  // A block inside a recurring one is written once.
  void count_calls(const Block& block) {
    const bool has_key = block.reason != Reason::none;
    if (has_key && ++calls_[block.key] > 1 && recurs(block)) return;
    for (const Block& child : block.children) {
      count_calls(child);
    }
  }

  bool may_be_function(const Block& block) const {
    return block.reason != Reason::none && flow_.results(block.lines).size() <= most_results;
  }

  bool recurs(const Block& block) const {
    const auto found = calls_.find(block.key);
    const size_t fewest = block.steps < shortest_function ? 4 : 2;
    return found != calls_.end() && found->second >= fewest && may_be_function(block);
  }

  // Whether a call can be the next pass of a loop, which hands on its results or collects them.
  bool continues(const Block& before, const Block& block) const {
    if (!before.is_function || !block.is_function || before.key != block.key) return false;
    const auto ends_here = [&](size_t result) {
      return flow_.readers(result).back() < block.lines.end;
    };
    const auto comes_later = [&](size_t result) {
      return flow_.readers(result).front() >= block.lines.end;
    };
    const std::vector<size_t> results = flow_.results(before.lines);
    return std::ranges::all_of(results, ends_here) || std::ranges::all_of(results, comes_later);
  }

  static bool is_in_run(const Block& parent, const Block& child) {
    const auto is_twin = [&](const Block& other) {
      return other.key == child.key && other.numbers == child.numbers;
    };
    return (&child != &parent.children.front() && is_twin(*(&child - 1))) ||
           (&child != &parent.children.back() && is_twin(*(&child + 1)));
  }

  Size choose(Block& block) {
    std::vector<Size> sizes;
    Size total{block.is_step ? 1U : 0U};
    for (const Block* before = nullptr; Block& child : block.children) {
      Size size = choose(child);
      child.is_function =
          child.reason == Reason::side ? size.statements >= shortest_function : recurs(child);
      // A call or two need no function around them, unless that is the body of a loop.
      if (size.calls && size.statements < shortest_function && !is_in_run(block, child))
        child.is_function = false;
      if (size.calls && child.children.size() == 1) child.is_function = false;
      if (child.is_function)
        size = {before != nullptr && continues(*before, child) ? 0U : 1U, recurs(child)};
      total = {total.statements + size.statements, total.calls || size.calls};
      sizes.push_back(size);
      before = &child;
    }
    if (total.statements <= (total.calls ? short_caller : short_function)) return total;
    const size_t whole = total.statements;
    for (size_t i = 0; i < sizes.size(); ++i) {
      Block& child = block.children[i];
      const size_t size = sizes[i].statements;
      // One that is nearly all of its parent would only be called.
      const bool stands_out = whole - size >= shortest_function;
      const size_t least = child.reason == Reason::stage ? 2 : shortest_function;
      if (child.is_function || size < least || !stands_out || !may_be_function(child)) continue;
      // Without a name, a few steps tell more than a call does.
      if (child.reason == Reason::shape && size < 2 * shortest_function &&
          describe_block(flow_, child.lines).empty())
        continue;
      child.is_function = true;
      total.statements -= size - 1;
    }
    return total;
  }

  // The steps and calls of a block, without the blocks in between that are no functions.
  static void flatten(Block& block, Blocks& items) {
    for (Block& child : block.children) {
      if (child.is_function || child.is_step) {
        items.push_back(std::move(child));
      } else {
        flatten(child, items);
      }
    }
  }

  void shorten(Block& block) {
    if (!block.is_step) {
      Blocks items;
      flatten(block, items);
      block.children = std::move(items);
    }
    for (Block& child : block.children) {
      shorten(child);
    }
    while (!block.is_step && cut(block)) {
    }
  }

  // Groups the children of a block that has too many, at narrow points. Tells whether it did.
  bool cut(Block& block) {
    const std::span items(block.children);
    std::vector<size_t> starts;
    for (size_t i = 0; i < items.size(); ++i) {
      if (i == 0 || !continues(items[i - 1], items[i])) starts.push_back(i);
    }
    if (starts.size() <= longest_function) return false;
    starts.push_back(items.size());
    Blocks parts;
    for (std::span rest(starts); rest.size() > 1;) {
      const size_t size = narrowest_cut(items, rest);
      parts.push_back(
          maker_.join(items.subspan(rest[0], rest[size] - rest[0]), Reason::length, block.path));
      parts.back().is_function = true;
      // No two parts have one key.
      parts.back().key = SIZE_MAX - parts_++;
      rest = rest.subspan(size);
    }
    block.children = std::move(parts);
    return true;
  }

  size_t narrowest_cut(std::span<const Block> items, std::span<const size_t> starts) const {
    if (starts.size() - 1 <= longest_part) return starts.size() - 1;
    std::vector<size_t> live_until;
    std::pair best(SIZE_MAX, longest_part);
    for (size_t size = 1; size <= longest_part; ++size) {
      const Range last{items[starts[size - 1]].lines.begin, items[starts[size] - 1].lines.end};
      for (const size_t result : flow_.results(last)) {
        live_until.push_back(flow_.readers(result).back());
      }
      std::erase_if(live_until, [&](size_t line) { return line < last.end; });
      if (2 * size >= longest_part && live_until.size() <= best.first)
        best = {live_until.size(), size};
    }
    return best.second;
  }

  BlockMaker& maker_;
  const Flow& flow_;
  std::unordered_map<size_t, size_t> calls_;
  size_t parts_ = 0;
};

}  // namespace

void choose_functions(BlockMaker& maker, Block& forward) { Chooser(maker).run(forward); }

}  // namespace onnxconv::core
