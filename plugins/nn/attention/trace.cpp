#include "trace.hpp"

#include <algorithm>
#include <cmath>

#include "onnxconv/internal/slicing.hpp"

using namespace onnxconv::sdk;

namespace {

// Longer than any exporter's chain, and it keeps the rewrite linear in the graph.
constexpr size_t longest_trace = 24;

// torch.export writes constants as initializers. A scale that is the square root or the fourth root
// of a whole number, or one over that, comes from the head size and not from training.
bool is_root_of_size(double scale) {
  const double square = std::max(scale * scale, 1 / (scale * scale));
  const auto is_size = [](double x) { return x < 4097 && std::abs(x - std::round(x)) < 1e-6 * x; };
  return is_size(square) || is_size(square * square);
}

// Undoes the Expand with which several query heads come to share a head of keys or values.
bool before_repeating(Node expand, Place& place) {
  auto axes = factors_by_axis(place.order, expand.output());
  const Value input = expand.input(0);
  if (!axes || input.rank() != expand.output().rank()) return false;
  int64_t copies = 1;
  for (int axis = 0; axis < std::ssize(*axes); ++axis) {
    if (input.dim(axis) == expand.output().dim(axis)) continue;
    Order& factors = (*axes)[axis];
    if (input.dim(axis) != 1 || factors.size() != 1 || factors[0].role != Role::heads ||
        factors[0].inner != 1)
      return false;
    copies = factors[0].size.constant().value_or(0);
    factors.clear();
  }
  if (copies < 1) return false;
  place.heads /= copies;
  place.order = flatten(*axes);
  for (Factor& factor : place.order) {
    if (factor.role == Role::heads) factor.inner = floor_div(factor.inner, copies);
  }
  return true;
}

// The same as Stretch::of, but a Gather of one entry counts too.
std::optional<Stretch> stretch_or_entry(Node node, Value part) {
  if (!node.is("Gather")) return Stretch::of(part);
  const std::optional<Int64s> index = node.input(1).ints();
  if (!index || index->size() != 1 || node.input(1).rank() > 1) return std::nullopt;
  return Stretch{node.input(0), node.get<int64_t>("axis", 0), index->front()};
}

// Undoes the taking of one of three equal parts.
bool before_parting(Node node, Place& place) {
  const auto run = stretch_or_entry(node, place.value);
  const MaybeDims whole = node.input(0).shape();
  auto axes = factors_by_axis(place.order, place.value);
  if (!run || !whole || !axes || place.part) return false;
  const size_t axis = normalize_axis(run->axis, whole->size());
  const bool dropped = axes->size() < whole->size();
  const Dim length = dropped ? 1 : place.value.dim(run->axis);
  if (length * 3 != (*whole)[axis]) return false;
  for (int64_t index = 0; index < 3; ++index) {
    if (run->start == length * index) place.part = index;
  }
  if (dropped) axes->insert(axes->begin() + static_cast<ptrdiff_t>(axis), Order());
  (*axes)[axis].insert((*axes)[axis].begin(), {Role::part, 3});
  place.order = flatten(*axes);
  return place.part.has_value();
}

bool step_back(Place& place) {
  const Node node = place.value.producer();
  Value input = node.input(0);
  if (!only_reshapes(node)) ++place.passes;
  if (const std::optional<Scaling> scaling = as_scaling(node)) {
    place.scale *= scaling->factor;
    input = scaling->input;
  } else if (node.is("Transpose")) {
    const std::optional<Order> order = order_before(node, place.order);
    if (!order) return false;
    place.order = *order;
  } else if (node.is("Expand")) {
    if (!before_repeating(node, place)) return false;
  } else if (!only_reshapes(node) && !before_parting(node, place)) {
    return false;
  }
  place.value = input;
  return true;
}

bool step_on(Place& place) {
  if (!place.value.has_one_user()) return false;
  const Node node = place.value.users().front();
  if (node.is("Transpose")) {
    const std::optional<Order> order = order_after(node, place.order);
    if (!order) return false;
    place.order = *order;
    ++place.passes;
  } else if (!only_reshapes(node)) {
    return false;
  }
  place.value = node.output();
  return true;
}

std::vector<Place> trace(Place place, bool (*step)(Place&)) {
  std::vector<Place> places{place};
  while (places.size() < longest_trace && step(place)) {
    places.push_back(place);
  }
  return places;
}

}  // namespace

std::optional<Scaling> as_scaling(Node node) {
  if (!node.is("Mul") && !node.is("Div")) return std::nullopt;
  for (size_t side = node.is("Div") ? 1 : 0; side < 2; ++side) {
    const Value operand = node.input(side);
    const Value other = node.input(1 - side);
    const std::optional<double> number = operand.number();
    if (!number || operand.rank() > other.rank()) continue;
    if (operand.is_learned() && !is_root_of_size(*number)) continue;
    // With a milder factor, it cannot matter to overflow where in the product it is applied.
    if (!(std::abs(*number) > 1e-6 && std::abs(*number) < 1e6)) continue;
    return Scaling{other, node.is("Div") ? 1 / *number : *number};
  }
  return std::nullopt;
}

std::vector<Place> trace_back(const Place& start) { return trace(start, step_back); }

std::vector<Place> trace_on(const Place& start) { return trace(start, step_on); }
