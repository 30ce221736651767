#include "one_token.hpp"

#include <algorithm>

#include "fused.hpp"

using namespace onnxconv::sdk;

namespace {

// The operands of a step whose result, of rank 3, is wanted at one index along a leading axis.
class Picker {
 public:
  Picker(Rewriter& gather, int64_t axis)
      : gather_(gather), step_(gather.input(0).producer()), axis_(axis) {}

  // Each of these gives the wanted part of the step's result, or nothing.

  // For a step that mixes only along the last axis, and whose other operands have no leading axes.
  Value by_rows(int highest_rank) {
    Values inputs = step_.inputs();
    const auto is_shared = [&](Value operand) {
      return !operand || (operand.rank() && operand.rank() <= highest_rank);
    };
    if (inputs[0].rank() != 3 || !std::all_of(inputs.begin() + 1, inputs.end(), is_shared))
      return {};
    inputs[0] = pick(inputs[0], axis_);
    return gather_.copy(step_, inputs).front();
  }

  Value by_elements() {
    Values inputs = step_.inputs();
    if (!std::ranges::all_of(inputs, [&](Value input) { return can_pick(input, axis_); }))
      return {};
    for (Value& input : inputs) {
      if (input.rank() >= -axis_) input = pick(input, axis_);
    }
    return gather_.copy(step_, inputs).front();
  }

  Value by_queries() {
    const int64_t queries = step_.get<bool>("sequence_first") ? -3 : -2;
    Values inputs = step_.inputs();
    const Value query = inputs[fused_input::query];
    const auto terms = inputs.begin() + fused_input::bias;
    if (axis_ != queries || uses_positions(step_) || !inputs[fused_input::key] ||
        query.rank() != 3 || !is_whole(query, axis_) ||
        !std::all_of(terms, inputs.end(), [&](Value term) { return can_pick(term, -2); })) {
      return {};
    }
    inputs[fused_input::query] = reshape("Unsqueeze", pick(query, axis_), axis_);
    std::for_each(terms, inputs.end(), [&](Value& term) {
      if (term.rank() >= 2) term = reshape("Unsqueeze", pick(term, -2), -2);
    });
    return reshape("Squeeze", gather_.copy(step_, inputs).front(), axis_);
  }

 private:
  bool is_whole(Value operand, int64_t axis) const {
    return operand.dim(axis) == step_.output().dim(axis_);
  }

  // Whether it is known now if an operand broadcasts along the axis.
  bool can_pick(Value operand, int64_t axis) const {
    if (!operand || !operand.rank()) return !operand;
    return operand.rank() < -axis || operand.dim(axis) == 1 || is_whole(operand, axis);
  }

  Value pick(Value operand, int64_t axis) {
    if (!is_whole(operand, axis)) return reshape("Squeeze", operand, axis);
    return gather_.add("Gather", {operand, gather_.input(1)},
                       {{"axis", axis + operand.rank().value_or(0)}}, step_);
  }

  Value reshape(const char* op, Value operand, int64_t axis) {
    return gather_.add(op, {operand, constant({axis})}, {}, step_);
  }

  Rewriter& gather_;
  Node step_;
  // Counted from the end, as broadcasting does.
  int64_t axis_;
};

bool normalizes_last_axis(Node node) {
  return (node.is("LayerNormalization") || node.is("RMSNormalization")) &&
         node.outputs().size() == 1 && node.get<int64_t>("axis", -1) == -1;
}

}  // namespace

void pick_token_earlier(Rewriter& node) {
  const Value tokens = node.input(0);
  if (tokens.rank() != 3 || node.input(1).rank() != 0 || !tokens.has_one_user()) return;
  const auto axis = static_cast<int64_t>(normalize_axis(node.get<int64_t>("axis", 0), 3)) - 3;
  const Node step = tokens.producer();
  if (axis == -1 || !step) return;
  Picker picker(node, axis);
  Value token;
  if (normalizes_last_axis(step)) {
    token = picker.by_rows(1);
  } else if (step.is("MatMul") && step.input(1).rank() == 2) {
    token = picker.by_rows(2);
  } else if (step.is(fused_attention)) {
    token = picker.by_queries();
  } else if (Expression::of(step)) {
    token = picker.by_elements();
  }
  if (token) node.replace(token);
}
