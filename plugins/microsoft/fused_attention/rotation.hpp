// Rotary embeddings from tables that have a row for each position.
#pragma once

#include "onnxconv/sdk/composite.hpp"

namespace rotation {

using namespace onnxconv::sdk;

/// [batch or 1, length]: the positions of x's tokens, which count up from `starts`.
inline Value positions_from(Rewriter& node, Value starts, Value length) {
  return node.add("Add",
                  {node.add("Reshape", {starts, constant({-1, 1})}), count_up(node, length)});
}

/// The rows are gathered first, so that all the layers of a model share them.
struct Rotation {
  Value cosines;
  Value sines;
  bool interleaved;

  static Rotation at(Rewriter& node, Value positions, size_t first_table, bool interleaved) {
    const auto rows = [&](size_t index) {
      require_rank(required_input(node, index), 2, 2);
      return node.add("Gather", {node.input(index), positions});
    };
    return {rows(first_table), rows(first_table + 1), interleaved};
  }

  /// The elements of a head that turn.
  int64_t size() const {
    const std::optional<int64_t> pairs = cosines.dim(-1).constant();
    require(pairs.value_or(0) > 0, "the cos_cache must have a fixed number of columns");
    return 2 * pairs.value_or(0);
  }

  Value turn(Rewriter& node, Value x, int64_t heads, int64_t turned) const {
    const bool whole = x.dim(-1) == (x.rank() == 4 ? turned : heads * turned);
    return node.add("RotaryEmbedding", {x, cosines, sines},
                    {{"num_heads", heads},
                     {"rotary_embedding_dim", whole ? 0 : turned},
                     {"interleaved", interleaved}});
  }
};

}  // namespace rotation
