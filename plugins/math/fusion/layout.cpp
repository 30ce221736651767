// f(Transpose(a), Transpose(b)) becomes Transpose(f(a, b)), so that the Transposes around
// channels-last layers meet and cancel.
#include <algorithm>
#include <numeric>

#include "onnxconv/internal/permutation.hpp"
#include "rewrites.hpp"

namespace fusion {
namespace {

// A Transpose that others still need would be done twice. After a channels-last layer, the others
// are pools, joins and more layers, which all shed it too.
bool is_worth_passing(Value transposed, const Int64s& permutation) {
  const std::vector<Node> users = transposed.users();
  return Untransposed{transposed, permutation}.is_channels_last() ||
         (!transposed.is_graph_output() &&
          std::all_of(users.begin(), users.end(), takes_any_layout));
}

// The permutation of an operand that is as large as the result.
std::optional<Int64s> leading_permutation(const Node& node) {
  for (const Value input : node.inputs()) {
    const std::optional<Int64s> permutation = permutation_of(input.producer());
    if (!permutation || !input.rank() || input.rank() != node.output().rank() || input.size() == 1)
      continue;
    if (input.producer().input(0).is_constant() || repeats_in(input, node.output())) continue;
    if (is_worth_passing(input, *permutation)) return permutation;
  }
  return std::nullopt;
}

// The operand as it would have been before the Transpose.
Value untransposed(Rewriter& node, Value operand, const Int64s& permutation) {
  if (!operand || operand.size() == 1) return operand;
  if (permutation_of(operand.producer()) == permutation) return operand.producer().input(0);
  Int64s missing(permutation.size() - static_cast<size_t>(*operand.rank()));
  std::iota(missing.begin(), missing.end(), 0);
  if (!missing.empty()) operand = node.add("Unsqueeze", {operand, constant(missing)});
  return node.add("Transpose", {operand}, {{"perm", inverse_permutation(permutation)}});
}

void pass_transpose(Rewriter& node) {
  const std::optional<Int64s> permutation = leading_permutation(node);
  if (!permutation || !takes_any_layout(node)) return;
  const auto is_cheap = [&](Value operand) {
    return !operand || operand.is_constant() || permutation_of(operand.producer()) == permutation ||
           (operand.rank() && repeats_in(operand, node.output()));
  };
  Values inputs = node.inputs();
  if (!std::all_of(inputs.begin(), inputs.end(), is_cheap)) return;
  for (Value& input : inputs) {
    input = untransposed(node, input, *permutation);
  }
  node.replace(node.add("Transpose", node.copy(node, inputs), {{"perm", *permutation}}));
}

}  // namespace

Entries layout_rewrites() {
  return rewrite("sink_through_elementwise", stage::layout, any_op, pass_transpose);
}

}  // namespace fusion
