// Topological order, without recursion.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace onnxconv::core {

struct Order {
  /// Each item after those that it needs.
  std::vector<size_t> items;
  /// An item that needs itself, directly or not. If there is one, `items` is incomplete.
  std::optional<size_t> cycle;
};

/// Orders the roots and all that they need. Roots keep their order as far as possible.
Order topological_order(const std::vector<std::vector<size_t>>& needs,
                        const std::vector<size_t>& roots);

}  // namespace onnxconv::core
