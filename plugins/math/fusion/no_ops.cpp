// Steps that leave their operand as it is.
#include <cmath>

#include "rewrites.hpp"

namespace fusion {
namespace {

// Whether input `index` is a number with which the op gives its other input back, bit for bit.
bool is_neutral(const Node& node, size_t index) {
  const std::optional<double> number = number_within(node.input(index), node.input(1 - index));
  if (node.is("Or")) return number == 0;
  if (!node.is("Add") && !node.is("Sub")) return number == 1;
  // For floats, -0 + 0 is 0, so only adding -0 and subtracting 0 change nothing.
  const bool keeps_zeros = number && std::signbit(*number) == node.is("Add");
  return number == 0 && (keeps_zeros || !is_float(node.output().element()));
}

void drop_neutral_operand(Rewriter& node) {
  const bool commutes = !node.is("Sub") && !node.is("Div") && !node.is("Pow");
  if (is_neutral(node, 1)) {
    node.replace(node.input(0));
  } else if (commutes && is_neutral(node, 0)) {
    node.replace(node.input(1));
  }
}

void take_known_branch(Rewriter& node) {
  const std::optional<double> condition = node.input(0).number();
  const Value taken = node.input(condition == 0 ? 2 : 1);
  if (condition && taken.shape() && taken.shape() == node.output().shape()) node.replace(taken);
}

void cancel_double_negation(Rewriter& node) {
  const Node first = node.input(0).producer();
  if (first.is(node.op())) node.replace(first.input(0));
}

// Some exporters store every constant among the weights, the 0 and 6 of ReLU6 included. As
// literals, such bounds can join the layer before them.
void spell_out_bounds(Rewriter& node) {
  Values inputs = node.inputs();
  for (size_t i = 1; i < inputs.size(); ++i) {
    const Value bound = inputs[i];
    if (!bound.is_learned() || bound.size() != 1 || !bound.contents()) continue;
    // A double would round a large integer.
    if (!is_float(bound.element())) continue;
    inputs[i] = constant(bound.element(), {}, *bound.numbers());
  }
  if (inputs != node.inputs()) node.replace(node.copy(node, inputs).front());
}

}  // namespace

Entries no_op_rewrites() {
  Entries entries{rewrite("take_known_branch", stage::tidy, "Where", take_known_branch),
                  rewrite("cancel_double_negation", stage::tidy, "Not", cancel_double_negation),
                  rewrite("cancel_double_negation", stage::tidy, "Neg", cancel_double_negation),
                  rewrite("spell_out_bounds", stage::tidy, "Clip", spell_out_bounds)};
  for (const char* op : {"Add", "Sub", "Mul", "Div", "Pow", "And", "Or"}) {
    entries += rewrite("drop_neutral_operand", stage::tidy, op, drop_neutral_operand);
  }
  return entries;
}

}  // namespace fusion
