#include "core/ir/order.hpp"

#include <cstdint>
#include <utility>

namespace onnxconv::core {

Order topological_order(const std::vector<std::vector<size_t>>& needs,
                        const std::vector<size_t>& roots) {
  enum class State : uint8_t { unseen, open, placed };
  std::vector<State> states(needs.size());
  std::vector<std::pair<size_t, size_t>> stack;  // an item, and its next need
  Order order;
  const auto visit = [&](size_t item) {
    if (states[item] == State::open) order.cycle = item;
    if (states[item] != State::unseen) return;
    states[item] = State::open;
    stack.emplace_back(item, 0);
  };
  for (const size_t root : roots) {
    visit(root);
    while (!stack.empty()) {
      if (order.cycle) return order;
      const size_t item = stack.back().first;
      if (stack.back().second < needs[item].size()) {
        visit(needs[item][stack.back().second++]);
      } else {
        states[item] = State::placed;
        order.items.push_back(item);
        stack.pop_back();
      }
    }
  }
  return order;
}

}  // namespace onnxconv::core
