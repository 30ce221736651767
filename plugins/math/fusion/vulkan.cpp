// On a Vulkan device, any op that has a formula is a shader made of it, whoever wrote the op.
#include "onnxconv/runtime/broadcast.hpp"
#include "onnxconv/sdk/glsl.hpp"
#include "onnxconv/sdk/lowering.hpp"
#include "rewrites.hpp"

namespace fusion {
namespace {

bool has_formula(const Node& node) {
  const std::optional<Expression> formula = Expression::of(node);
  if (!formula || node.outputs().size() != 1) return false;
  size_t count = 0;
  for (size_t i = 0; i < node.inputs().size(); ++i) {
    count += formula->uses(i) ? 1 : 0;
  }
  return count > 0 && count <= onnxconv::detail::max_operands;
}

void emit_formula(Emitter& code) {
  const Expression own = *Expression::of(code);
  std::vector<Code> arguments;
  std::vector<Expression> renumbered;
  for (const Value input : code.inputs()) {
    const bool is_used = own.uses(renumbered.size());
    renumbered.push_back(Expression::argument(arguments.size()));
    if (is_used) arguments.push_back(operand(input));
  }
  const Code shader = formula_shader(own.substitute(renumbered), arguments.size());
  arguments.insert(arguments.begin(), {"ctx", shader});
  include_kernel("vulkan_elementwise.hpp");
  code.define(code.output(), call_with("elementwise", arguments));
}

}  // namespace

Code formula_shader(const Expression& formula, size_t arity) {
  const std::optional<std::string> function = glsl_function(formula, arity, "formula");
  require(function.has_value(), "its formula has no translation to GLSL");
  const std::vector<Element> operands(arity, Element::float32);
  return add_shader(formula_word(formula),
                    elementwise_shader(*function, "formula", operands, Element::float32));
}

Entries vulkan_entries() {
  return lowering("vulkan", any_op, {.supports = has_formula, .emit = emit_formula});
}

}  // namespace fusion
