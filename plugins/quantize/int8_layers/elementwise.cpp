// Elementwise ops between DequantizeLinears and a QuantizeLinear become one loop over codes.
#include <algorithm>

#include "quantized.hpp"

namespace int8 {
namespace {

struct QuantizedElementwise {
  struct Config {
    Expression function;
    Element result;
    bool is_sum;
  };

  static Config extract_config(const Node& node) {
    return {Expression::from_strings(node.get<std::vector<std::string>>("function")),
            node.get<Element>("to"), node.get<bool>("is_sum", false)};
  }

  static void infer_types(const Config& config, Inference& node) {
    node.set_output(0, config.result, broadcast(Values{node.input(2), node.input(5)}));
  }

  static void emit(const Config& config, Emitter& code) {
    const auto operand = [&](size_t i) {
      const Quantized x{code.input(i), code.input(i + 1), code.input(i + 2)};
      return x.codes ? x.code() : Code();
    };
    const Code output = Quantized{{}, code.input(0), code.input(1)}.code();
    if (config.is_sum) {
      include_kernel("quantized_add.hpp");
      return code.call(templated("quantized_add", config.result), operand(2), operand(5), output);
    }
    include_kernel("quantized_elementwise.hpp");
    code.call(templated("quantized_elementwise", config.result),
              function_code(config.function, code.input(5) ? 2 : 1), operand(2), operand(5),
              output);
  }
};

// A value as a formula over one or two dequantized ones.
class Formula {
 public:
  Values operands;

  std::optional<Expression> of(Value value, int depth = 0) {
    constexpr int deepest = 4;
    if (Quantized::behind(value).is_plain()) return operand(value);
    if (value.number() && value.rank() == 0 && !value.is_learned()) {
      return Expression::number(static_cast<float>(*value.number()));
    }
    const Node node = value.producer();
    if (!node || depth == deepest || !value.has_one_user()) return std::nullopt;
    const std::optional<Expression> own = Expression::of(node);
    if (!own) return std::nullopt;
    std::vector<Expression> arguments;
    for (const Value input : node.inputs()) {
      const bool matters = own->uses(arguments.size()) || input.rank().value_or(0) > 0;
      const std::optional<Expression> argument = matters ? of(input, depth + 1) : Expression();
      if (!argument) return std::nullopt;
      arguments.push_back(*argument);
    }
    return own->substitute(arguments);
  }

 private:
  std::optional<Expression> operand(Value value) {
    const auto index =
        static_cast<size_t>(std::find(operands.begin(), operands.end(), value) - operands.begin());
    if (index == 2) return std::nullopt;
    if (index == operands.size()) operands.push_back(value);
    return Expression::argument(index);
  }
};

void fuse(Rewriter& node) {
  const Quantized output = Quantized::made_by(node);
  if (!output.is_plain()) return;
  Formula formula;
  const std::optional<Expression> function = formula.of(node.input(0));
  if (!function || formula.operands.empty()) return;
  Values inputs{output.scale, output.zero};
  for (const Value operand : formula.operands) {
    const Quantized x = Quantized::behind(operand);
    inputs.insert(inputs.end(), {x.codes, x.scale, x.zero});
  }
  const Node last = node.input(0).producer();
  const bool is_sum = last.is("Add") && last.inputs() == formula.operands;
  node.replace(node.add(elementwise_op, inputs,
                        {{"function", function->to_strings()},
                         {"to", static_cast<int64_t>(output.codes.element())},
                         {"is_sum", int64_t{is_sum}}},
                        last));
}

}  // namespace

Entries elementwise_entries() {
  return {op<QuantizedElementwise>(elementwise_op, since(1)),
          rewrite("fuse_on_codes", stage::fuse_codes, "QuantizeLinear", fuse)};
}

}  // namespace int8
