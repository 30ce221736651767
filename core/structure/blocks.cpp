#include "core/structure/blocks.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

#include "core/emit/names.hpp"
#include "core/structure/skeleton.hpp"

namespace onnxconv::core {
namespace {

// Steps that rewrites moved into the middle of another module stay there.
constexpr size_t longest_interruption = 2;

const std::string* module_at(const Block& item, size_t depth) {
  return depth < item.path.size() ? &item.path[depth] : nullptr;
}

// The end of the run of items that lie in the same module as the first.
size_t end_of_module(std::span<const Block> items, size_t depth) {
  const std::string* module = module_at(items.front(), depth);
  size_t end = 1;
  for (size_t i = 1, strays = 0; module != nullptr && i < items.size(); ++i) {
    const std::string* other = module_at(items[i], depth);
    if (other != nullptr && *other == *module) {
      end = i + 1;
      strays = 0;
    } else if (++strays > longest_interruption) {
      break;
    }
  }
  return end;
}

class Finder {
 public:
  explicit Finder(BlockMaker& maker) : maker_(maker), lines_(maker.flow().lines()) {}

  Block step(const Step& given) {
    Blocks bodies;
    for (const Range body : bodies_of(lines_, given)) {
      Blocks items;
      for (const Step& inner : steps_of(lines_, body, given.node)) {
        items.push_back(step(inner));
      }
      items = by_module(by_side(std::move(items)), {});
      bodies.push_back(maker_.join(items, Reason::none, {}));
    }
    return maker_.step(given.lines, std::move(bodies));
  }

 private:
  Blocks by_side(Blocks items) {
    const auto side_of = [&](const Block& item) { return lines_[item.lines.begin].side; };
    Blocks result;
    for (std::span rest(items); !rest.empty();) {
      const size_t side = side_of(rest.front());
      const auto end = std::ranges::find_if(
          rest, [&](const Block& item) { return side == 0 || side_of(item) != side; });
      const size_t size = std::max<size_t>(static_cast<size_t>(end - rest.begin()), 1);
      result.push_back(size == 1 ? std::move(rest.front())
                                 : maker_.join(rest.first(size), Reason::side, rest.front().path));
      rest = rest.subspan(size);
    }
    return result;
  }

  Blocks by_module(Blocks items, const Path& path) {
    Blocks result;
    for (std::span rest(items); !rest.empty();) {
      const std::span run = rest.first(end_of_module(rest, path.size()));
      rest = rest.subspan(run.size());
      if (run.size() == 1 || (run.size() == 2 && !is_numbered(run.front().path[path.size()]))) {
        std::ranges::move(run, std::back_inserter(result));
        continue;
      }
      Path inner = path;
      inner.push_back(run.front().path[path.size()]);
      Blocks body = by_module(
          {std::make_move_iterator(run.begin()), std::make_move_iterator(run.end())}, inner);
      // A module that is all one block, as a residual layer is, needs no second one.
      if (body.size() == 1 && body.front().reason == Reason::shape)
        body = Blocks(std::move(body.front().children));
      result.push_back(body.size() == 1 ? std::move(body.front())
                                        : maker_.join(body, Reason::module, inner));
    }
    return group_stages(maker_, group_residuals(maker_, std::move(result), path), path);
  }

  BlockMaker& maker_;
  const Lines& lines_;
};

}  // namespace

Block BlockMaker::step(Range lines, Blocks bodies) {
  Block block{.lines = lines, .children = std::move(bodies), .is_step = true};
  if (lines.begin == lines.end || flow_.lines()[lines.begin].path == nullptr) return block;
  Skeleton skeleton(flow_.program(), Skeleton::Detail::calls);
  for (size_t i = lines.begin; i < lines.end; ++i) {
    skeleton.add(flow_.lines()[i]);
  }
  block.path = *flow_.lines()[lines.begin].path;
  block.key = intern(skeleton.key());
  for (const Number& number : skeleton.numbers()) {
    boost::hash_combine(block.numbers, number.written());
  }
  return block;
}

Block BlockMaker::join(std::span<Block> items, Reason reason, Path path) {
  Block block{{items.front().lines.begin, items.back().lines.end}, reason, std::move(path)};
  block.steps = 0;
  for (Block& item : items) {
    block.steps += item.steps;
    boost::hash_combine(block.numbers, item.numbers);
    block.children.push_back(std::move(item));
  }
  if (reason == Reason::none || reason == Reason::length) return block;
  Skeleton skeleton(flow_.program(), Skeleton::Detail::flow);
  for (size_t i = block.lines.begin; i < block.lines.end; ++i) {
    skeleton.add(flow_.lines()[i]);
  }
  for (const size_t result : flow_.results(block.lines)) {
    skeleton.add_variable(result);
  }
  block.key = intern(skeleton.key());
  return block;
}

Block find_blocks(BlockMaker& maker) {
  return Finder(maker).step({{0, maker.flow().lines().size()}});
}

}  // namespace onnxconv::core
