#include "order.hpp"

#include <algorithm>

#include "onnxconv/sdk/layout.hpp"

using namespace onnxconv::sdk;

namespace {

// Takes factors whose product is `size` from the end of `order`.
std::optional<Order> take_last(Order& order, Dim size) {
  Order taken;
  while (size != 1) {
    if (order.empty()) return std::nullopt;
    Factor& last = order.back();
    if (const std::optional<Dim> rest = exact_quotient(size, last.size)) {
      taken.insert(taken.begin(), last);
      order.pop_back();
      size = *rest;
    } else if (const std::optional<Dim> outer = exact_quotient(last.size, size)) {
      taken.insert(taken.begin(), {last.role, size, last.inner});
      last = {last.role, *outer, last.inner * size};
      size = 1;
    } else {
      return std::nullopt;
    }
  }
  return taken;
}

}  // namespace

Order make_order(const std::vector<Role>& roles, const Dims& sizes) {
  Order order;
  for (size_t i = 0; i < roles.size(); ++i) {
    if (sizes[i] != 1) order.push_back({roles[i], sizes[i]});
  }
  return order;
}

bool follows(const Order& order, const std::vector<Role>& roles) {
  auto next = roles.begin();
  for (size_t i = 0; i < order.size(); ++i) {
    if (i > 0 && order[i - 1].role == order[i].role) {
      if (order[i - 1].inner != order[i].size * order[i].inner) return false;
      continue;
    }
    next = std::find(next, roles.end(), order[i].role);
    if (next == roles.end()) return false;
    ++next;
  }
  return true;
}

std::optional<Dim> exact_quotient(Dim a, Dim b) {
  if (a == 0 || b == 0) return std::nullopt;
  if (a == b) return Dim(1);
  const Dim quotient = floor_div(a, b);
  return quotient * b == a ? std::optional(quotient) : std::nullopt;
}

std::optional<std::vector<Order>> factors_by_axis(Order order, Value tensor) {
  const MaybeDims dims = tensor.shape();
  if (!dims) return std::nullopt;
  std::vector<Order> axes(dims->size());
  for (size_t axis = axes.size(); axis-- > 0;) {
    const std::optional<Order> taken = take_last(order, (*dims)[axis]);
    if (!taken) return std::nullopt;
    axes[axis] = *taken;
  }
  return order.empty() ? std::optional(axes) : std::nullopt;
}

Order flatten(const std::vector<Order>& axes) {
  Order order;
  for (const Order& axis : axes) {
    order.insert(order.end(), axis.begin(), axis.end());
  }
  return order;
}

std::optional<Order> order_before(Node transpose, const Order& output) {
  const auto axes = factors_by_axis(output, transpose.output());
  const std::optional<Int64s> permutation = permutation_of(transpose);
  if (!axes || !permutation) return std::nullopt;
  return flatten(permuted(*axes, inverse_permutation(*permutation)));
}

std::optional<Order> order_after(Node transpose, const Order& input) {
  const auto axes = factors_by_axis(input, transpose.input(0));
  const std::optional<Int64s> permutation = permutation_of(transpose);
  if (!axes || !permutation) return std::nullopt;
  return flatten(permuted(*axes, *permutation));
}
