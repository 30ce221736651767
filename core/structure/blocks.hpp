// Runs of steps that belong together, and the choice of those that become functions.
#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/structure/steps.hpp"

namespace onnxconv::core {

struct Block;
using Blocks = std::vector<Block>;

struct Block {
  Range lines;
  Reason reason = Reason::none;
  /// The module that it is, or lies in.
  Path path{};
  /// Of a stage: `stem`, `stage2`.
  std::string label{};
  /// Its steps and inner blocks. Of a step, its bodies.
  Blocks children{};
  size_t steps = 1;
  /// Blocks that may be equal have the same.
  size_t key = 0;
  /// Those that a loop can take without a table of numbers also have the same.
  size_t numbers = 0;
  bool is_step = false;
  bool is_function = false;
};

/// Makes blocks of others, and gives each its key.
class BlockMaker {
 public:
  explicit BlockMaker(const Flow& flow) : flow_(flow) {}

  const Flow& flow() const { return flow_; }
  Block step(Range lines, Blocks bodies);
  /// Takes the children out of `items`.
  Block join(std::span<Block> items, Reason reason, Path path);

 private:
  size_t intern(const std::string& key) {
    return keys_.try_emplace(key, keys_.size()).first->second;
  }

  const Flow& flow_;
  std::unordered_map<std::string, size_t> keys_;
};

/// The blocks of `forward`: its modules, and the patterns in what the modules leave.
Block find_blocks(BlockMaker& maker);

// In patterns.cpp. Each groups some of the items that lie side by side in the module `path`.

/// The steps from a value's first reader to the step that joins all that came of it.
Blocks group_residuals(BlockMaker& maker, Blocks items, const Path& path);
/// Each period of a run that repeats.
Blocks group_repeats(BlockMaker& maker, Blocks items, const Path& path);

// In stages.cpp.

/// The steps at each new resolution, and then those that merge the resolutions. It groups the
/// repeats too.
Blocks group_stages(BlockMaker& maker, Blocks items, const Path& path);
/// What some lines look like: `residual_block`, `squeeze_excite`. Empty if like nothing known.
std::string describe_block(const Flow& flow, Range lines);

/// Sets `is_function`, and adds blocks where a function would be too long. In choice.cpp.
void choose_functions(BlockMaker& maker, Block& forward);

}  // namespace onnxconv::core
