#include <algorithm>
#include <map>
#include <numeric>

#include "formula.hpp"

namespace elementwise {
namespace {

const std::map<std::string, Row>& table() {
  static const auto rows = [] {
    std::map<std::string, Row> all;
    const auto add = [&](const char* header, std::vector<Row> family) {
      for (Row& row : family) {
        row.formula.header = header;
        all.emplace(row.op, row);
      }
    };
    add(arithmetic_header, arithmetic_rows());
    add(logic_header, logic_rows());
    add(math_header, math_rows());
    add(activation_header, activation_rows());
    return all;
  }();
  return rows;
}

// How many axes of the first operand follow those that the second lines up with.
std::optional<int64_t> axes_after(int64_t axis, const Node& node) {
  const std::optional<int> rank = node.input(0).rank();
  const std::optional<int> other = node.input(1).rank();
  if (!rank || !other) return std::nullopt;
  const int64_t after = *rank - *other - static_cast<int64_t>(normalize_axis(axis, *rank));
  require(after >= 0, "from axis ", axis, " on, ", node.input(1).type(), " does not fit ",
          node.input(0).type());
  return after;
}

MaybeDims output_shape(const Formula& formula, const Node& node) {
  MaybeDims first = node.input(0).shape();
  if (formula.scalar_bounds) return first;
  if (!formula.axis) return broadcast(node.inputs());
  const std::optional<int64_t> after = axes_after(*formula.axis, node);
  if (!after) return std::nullopt;
  return broadcast(first, join(*node.input(1).shape(), Dims(static_cast<size_t>(*after), 1)));
}

// The call of the kernel, after `context` unless that is empty.
Code invocation(const Formula& formula, const Code& context, std::vector<Code> arguments) {
  if (formula.variadic) {
    return reduce(arguments, [&](const Code& a, const Code& b) {
      return call(formula.function, context, a, b);
    });
  }
  arguments.insert(arguments.begin(), context);
  arguments.insert(arguments.end(), formula.parameters.begin(), formula.parameters.end());
  return call_with(formula.function, arguments);
}

Code operand_code(const Formula& formula, const Node& node, size_t index) {
  const Value value = node.input(index);
  const Value first = node.input(0);
  if (index == 0) return formula.axis ? peek(value) : operand(value);
  if (formula.axis) {
    include_kernel(arithmetic_header);
    return call("align_at_axis", value, *formula.axis, peek(first) + ".rank()");
  }
  const bool known = value.is_constant() ? !value.is_learned() : value.contents().has_value();
  const bool literal = known && value.element() != Element::string;
  return formula.scalar_bounds || (literal && is_single_within(value, first)) ? item(value)
                                                                              : operand(value);
}

struct Op {
  using Config = Formula;

  static Formula extract_config(const Node& node) {
    Formula formula = table().at(node.op()).formula;
    if (node.opset() < 7 && node.inputs().size() == 2) {
      const std::optional<int64_t> axis = node.find<int64_t>("axis");
      if (node.get<bool>("broadcast", false) && node.input(1).size() != 1) formula.axis = axis;
    }
    if (formula.configure != nullptr) formula.configure(node, formula);
    if (!formula.operands) {
      formula.operands.emplace(node.inputs().size());
      std::iota(formula.operands->begin(), formula.operands->end(), 0);
    }
    return formula;
  }

  static void infer_types(const Formula& formula, Inference& node) {
    const Element element = node.input(node.is("Where") ? 1 : 0).element();
    node.set_output(0, formula.predicate ? Element::boolean : element, output_shape(formula, node));
  }

  static void fold(const Formula& formula, Folding& node) {
    if (formula.function == nullptr || (formula.variadic && node.inputs().size() == 1)) {
      node.set_output(0, node.input(0));
    } else if (!formula.axis) {
      fold_formula(formula, node);
    }
  }

  static Code expression(const Formula& formula, const Node& node) {
    if (!formula.fusible || formula.axis) return {};
    std::vector<Code> marks;
    for (const size_t index : *formula.operands) {
      const bool widens = index > 0 && !is_single_within(node.input(index), node.input(0));
      if (formula.scalar_bounds && widens) return {};
      marks.push_back(Code::raw(Expression::argument(index).text));
    }
    if (formula.infix == nullptr) {
      include_kernel(formula.header);
      return invocation(formula, {}, marks);
    }
    const Code result = Expression::apply(formula.infix, marks);
    const auto count = static_cast<float>(marks.size());
    return formula.average ? Expression::apply("/", {result, count}) : result;
  }

  static uint64_t traits(const Formula& formula, const Node& node) {
    const auto may_widen = [&](Value bound) {
      return bound && !is_single_within(bound, node.input(0));
    };
    const Values inputs = node.inputs();
    const bool has_odd_bounds =
        formula.scalar_bounds && std::any_of(inputs.begin() + 1, inputs.end(), may_widen);
    return formula.axis || has_odd_bounds ? 0 : trait::any_layout;
  }

  static void emit(const Formula& formula, Emitter& code) {
    include_kernel(formula.header);
    std::vector<Code> operands;
    for (const size_t index : *formula.operands) {
      operands.push_back(operand_code(formula, code, index));
    }
    if (!formula.average) return code.define(code.output(), invocation(formula, "ctx", operands));
    const auto count = static_cast<float>(operands.size());
    const Code last = operands.back();
    operands.pop_back();
    code.call("divided_sum", invocation(formula, "ctx", operands), last, count);
  }
};

// Gives an old op today's broadcasting, which is all that other rewrites know.
void modernize_broadcast(Rewriter& node) {
  if (node.opset() >= 7 || !table().contains(node.op())) return;
  const std::optional<int64_t> axis = Op::extract_config(node).axis;
  const std::optional<int64_t> after = axis ? axes_after(*axis, node) : std::nullopt;
  if (!after) return;
  Int64s axes(static_cast<size_t>(*after));
  std::iota(axes.begin(), axes.end(), -*after);
  const Value second =
      axes.empty() ? node.input(1) : node.add("Unsqueeze", {node.input(1), constant(axes)});
  node.replace(node.add(node.op(), {node.input(0), second}));
}

Entries ops() {
  Entries entries;
  for (const auto& [name, row] : table()) {
    entries += op<Op>(row.op, since(row.since), trait::elementwise | trait::any_float | row.traits);
    entries += vulkan_lowering(row.op);
  }
  return entries;
}

}  // namespace

Formula formula_of(const Node& node) { return Op::extract_config(node); }

}  // namespace elementwise

using namespace elementwise;

ONNXCONV_PLUGIN("elementwise", ops(),
                rewrite("modernize_broadcast", stage::modernize, any_op, modernize_broadcast));
