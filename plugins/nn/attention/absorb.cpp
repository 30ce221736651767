#include "absorb.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "onnxconv/internal/reshaping.hpp"
#include "trace.hpp"

using namespace onnxconv::sdk;

namespace {

const std::vector<Role> split_roles{Role::batch, Role::heads, Role::length, Role::size};

std::vector<Role> merged_roles(bool sequence_first) {
  if (sequence_first) return {Role::length, Role::batch, Role::part, Role::heads, Role::size};
  return {Role::batch, Role::length, Role::part, Role::heads, Role::size};
}

// An operand or the result: its sizes, and the places where its elements are.
struct Traced {
  Dim batch;
  int64_t heads = 0;
  Dim length;
  Dim size;
  std::vector<Place> places;

  Dims split_dims(int64_t count) const { return {batch, count, length, size}; }
  Dims merged_dims(int64_t count, bool sequence_first) const {
    return sequence_first ? Dims{length, batch, size * count} : Dims{batch, length, size * count};
  }
};

// Has no places if the value's dims are not known well enough.
Traced follow(Value value, const FoundAttention& found, bool transposed,
              std::vector<Place> (*trace)(const Place&)) {
  const bool split = found.query.rank() == 4;
  if (value.element() != Element::float32 || value.rank() != (split ? 4 : 3)) return {};
  const int64_t heads = split ? value.dim(1).constant().value_or(0) : found.heads;
  const std::optional<Dim> batch = exact_quotient(value.dim(0), split ? 1 : heads);
  if (heads < 1 || !batch) return {};
  std::vector<Role> roles = split_roles;
  if (transposed) std::swap(roles[2], roles[3]);
  const Order order = make_order(roles, {*batch, heads, value.dim(-2), value.dim(-1)});
  return {*batch, heads, value.dim(transposed ? -1 : -2), value.dim(transposed ? -2 : -1),
          trace({value, order, heads})};
}

// A place that the kernel can read or write, with the dims to view it by.
struct Choice {
  Place place;
  Dims dims;

  bool merged() const { return dims.size() == 3; }
  // Passes saved count most, and then a reshape saved.
  int merit() const { return 2 * place.passes + (place.value.shape() == dims ? 1 : 0); }
};

template <class Test>
std::optional<Choice> best_choice(const Traced& traced, bool sequence_first, const Test& accepts) {
  std::optional<Choice> best;
  const auto consider = [&](const Choice& choice) {
    if (accepts(choice) && (!best || choice.merit() >= best->merit())) best = choice;
  };
  for (const Place& place : traced.places) {
    if (follows(place.order, split_roles)) consider({place, traced.split_dims(place.heads)});
    if (follows(place.order, merged_roles(sequence_first))) {
      consider({place, traced.merged_dims(place.heads * (place.part ? 3 : 1), sequence_first)});
    }
  }
  return best;
}

struct Plan {
  bool sequence_first = false;
  // The query, the key and the value. They are the thirds of one place, or each a whole one.
  std::array<Choice, 3> operands;
  std::optional<Choice> merged_result;

  int merit() const {
    return operands[0].merit() + operands[1].merit() + operands[2].merit() +
           (merged_result ? merged_result->merit() : 0);
  }
};

struct Operands {
  std::array<Traced, 3> inputs;
  Traced result;

  // With `key_heads` heads of keys and values, which are thirds of `projection` if that is present.
  std::optional<Plan> plan(bool sequence_first, int64_t key_heads, Value projection) const {
    Plan plan{sequence_first, {}, {}};
    for (int64_t i = 0; i < 3; ++i) {
      const auto choice = best_choice(inputs[i], sequence_first, [&](const Choice& candidate) {
        const Place& place = candidate.place;
        if (place.heads != (i == 0 ? inputs[0].heads : key_heads) || (i == 2 && place.scale != 1))
          return false;
        if (!projection) return !place.part;
        return place.value == projection && place.part == i &&
               (i == 0 || candidate.dims == plan.operands[0].dims);
      });
      if (!choice) return std::nullopt;
      plan.operands[i] = *choice;
    }
    plan.merged_result = best_choice(result, sequence_first, [](const Choice& candidate) {
      return candidate.merged() && factors_by_axis(candidate.place.order, candidate.place.value);
    });
    return plan;
  }

  std::optional<Plan> best_plan() const {
    std::optional<Plan> best;
    const auto consider = [&](const std::optional<Plan>& plan) {
      if (plan && (!best || plan->merit() > best->merit())) best = plan;
    };
    for (const bool sequence_first : {false, true}) {
      for (const Place& key : inputs[1].places) {
        if (inputs[0].heads % key.heads != 0) continue;
        if (key.part && key.heads != inputs[0].heads) continue;
        consider(plan(sequence_first, key.heads, key.part ? key.value : Value()));
      }
    }
    return best;
  }
};

Value transpose(Rewriter& node, Value value, const Int64s& perm) {
  return node.add("Transpose", {value}, {{"perm", perm}});
}

// Puts the kernel's result where the graph expects it.
void replace_result(Rewriter& node, const Traced& result, const Plan& plan, Value computed) {
  const Value target =
      (plan.merged_result ? plan.merged_result->place : result.places.front()).value;
  if (!plan.merged_result && computed.rank() == 3) {
    computed =
        reshape(node, computed, {computed.dim(0), computed.dim(1), result.heads, result.size});
    computed =
        transpose(node, computed, plan.sequence_first ? Int64s{1, 2, 0, 3} : Int64s{0, 2, 1, 3});
  }
  node.replace(target, reshape(node, computed, target.shape().value()));
}

void apply(Rewriter& node, const FoundAttention& found, const Traced& result, const Plan& plan) {
  const auto& [query, key, value] = plan.operands;
  AttentionSettings settings = found.settings;
  settings.heads = query.merged() || key.merged() || value.merged() ? query.place.heads : 0;
  settings.key_heads = key.merged() || value.merged() ? key.place.heads : 0;
  settings.sequence_first = plan.sequence_first;
  settings.merge_heads = plan.merged_result && !query.merged();
  settings.scale = settings.scale.value_or(1) * query.place.scale * key.place.scale;

  Values inputs{{}, {}, {}, found.bias, found.keep, found.mask};
  for (size_t i = 0; i < (query.place.part ? 1 : 3); ++i) {
    inputs[i] = reshape(node, plan.operands[i].place.value, plan.operands[i].dims);
  }
  replace_result(node, result, plan, node.add(fused_attention, inputs, to_attributes(settings)));
}

}  // namespace

void fuse_attention(Rewriter& node, const FoundAttention& found) {
  Operands operands{{follow(found.query, found, false, trace_back),
                     follow(found.key, found, found.transposed_key, trace_back),
                     follow(found.value, found, false, trace_back)},
                    follow(found.result, found, false, trace_on)};
  auto& [query, key, value] = operands.inputs;
  if (query.places.empty() || key.places.empty() || value.places.empty() ||
      operands.result.places.empty())
    return;
  if (operands.result.heads != query.heads || key.heads != value.heads) return;
  std::optional<Plan> plan = operands.best_plan();
  if (!plan && found.transposed_key) {
    // The key was computed in its transposed form.
    const Value swapped =
        transpose(node, found.key, found.key.rank() == 4 ? Int64s{0, 1, 3, 2} : Int64s{0, 2, 1});
    key = follow(swapped, found, false, trace_back);
    plan = operands.best_plan();
  }
  if (plan) apply(node, found, operands.result, *plan);
}
