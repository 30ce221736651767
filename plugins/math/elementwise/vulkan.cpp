// On a Vulkan device, an op is a shader that calls the twin of its kernel for the types at hand.
#include <algorithm>

#include "formula.hpp"
#include "onnxconv/sdk/glsl.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace elementwise {
namespace {

constexpr const char* integer_twins = "vulkan_integer_arithmetic.glsl";

// The type of all the operands, but for the condition of Where.
Element number_type(const Node& node) { return node.input(node.is("Where") ? 1 : 0).element(); }

std::string twins_of(const Formula& formula, Element number) {
  const std::string own = glsl_twin(formula.header);
  const bool serves_all_types = formula.header == std::string_view(logic_header) &&
                                glsl_defines(own, glsl_name(formula.function));
  return is_float(number) || serves_all_types ? own : integer_twins;
}

// Only the CPU can report that.
bool may_divide_by_zero(const Node& node) {
  if (!is_integer(number_type(node)) || !(node.is("Div") || node.is("Mod"))) return false;
  const std::optional<Int64s> divisors = node.input(1).ints();
  return !divisors || std::ranges::count(*divisors, 0) > 0;
}

bool supports(const Node& node) {
  const Formula formula = formula_of(node);
  const Element number = number_type(node);
  if (formula.function == nullptr || formula.axis || glsl_type(number) == nullptr) return false;
  const auto fits = [&](size_t index) {
    const Value value = node.input(index);
    return index == 0 || (value.element() == number &&
                          (!formula.scalar_bounds || is_single_within(value, node.input(0))));
  };
  return std::ranges::all_of(*formula.operands, fits) && !may_divide_by_zero(node) &&
         glsl_defines(twins_of(formula, number), glsl_name(formula.function));
}

Code shader_call(const Formula& formula, const Node& node, const char* function,
                 std::vector<Code> arguments, const std::vector<Element>& types) {
  const Element number = number_type(node);
  const Element result = node.output().element();
  const std::string twins = twins_of(formula, number);
  std::string definitions = glsl_include(twins);
  if (twins == integer_twins) {
    definitions.insert(0,
                       "#define number_width " + std::to_string(8 * element_size(number)) + "\n");
  }
  if (twins == integer_twins || twins == glsl_twin(logic_header)) {
    definitions.insert(0, std::string("#define Number ") + glsl_type(number) + "\n");
  }
  const std::string twin = glsl_name(function);
  std::string name = function;
  name.erase(0, name.rfind(':') + 1);
  if (number != Element::float32) name += "_" + Phrase(number).text;
  arguments.insert(arguments.begin(),
                   {"ctx", add_shader(name, elementwise_shader(definitions, twin, types, result))});
  return call_with(result == Element::float32 ? "elementwise" : templated("elementwise", result),
                   arguments);
}

Code combine_all(const Formula& formula, const Node& node, std::vector<Code> operands) {
  const Element number = number_type(node);
  const auto combine = [&](const Code& a, const Code& b) {
    return shader_call(formula, node, formula.function, {a, b}, {number, number});
  };
  if (!formula.average) return reduce(operands, combine);
  const auto count = static_cast<float>(operands.size());
  const Code last = operands.back();
  operands.pop_back();
  return shader_call(formula, node, "divided_sum", {reduce(operands, combine), last, count},
                     {number, number, Element::float32});
}

void emit(Emitter& code) {
  const Formula formula = formula_of(code);
  include_kernel("vulkan_elementwise.hpp");
  std::vector<Code> arguments;
  std::vector<Element> types;
  for (const size_t index : *formula.operands) {
    const Value value = code.input(index);
    const bool is_plain = index > 0 && value.is_constant() && !value.is_learned() &&
                          is_single_within(value, code.input(0));
    arguments.push_back(is_plain ? item(value) : operand(value));
    types.push_back(value.element());
  }
  if (formula.variadic) return code.define(code.output(), combine_all(formula, code, arguments));
  for (const Code& parameter : formula.parameters) {
    arguments.push_back(parameter);
    types.push_back(formula.predicate ? Element::boolean : Element::float32);
  }
  code.define(code.output(), shader_call(formula, code, formula.function, arguments, types));
}

}  // namespace

Entries vulkan_lowering(const char* op) {
  return lowering("vulkan", op, {.supports = supports, .emit = emit});
}

}  // namespace elementwise
