// Neighbouring elementwise ops on floats become one loop, which reads and writes memory once.
#include <algorithm>
#include <set>

#include "onnxconv/runtime/broadcast.hpp"
#include "rewrites.hpp"

namespace fusion {
namespace {

constexpr const char* chain_op = "onnxconv::Elementwise";
// A longer chain would gain little, and its loop would no longer fit in the instruction cache.
constexpr size_t most_operations = 24;

struct Chain {
  struct Config {
    Expression formula;
  };

  static Config extract_config(const Node& node) {
    return {Expression::from_strings(node.get<std::vector<std::string>>("formula"))};
  }

  static void infer_types([[maybe_unused]] const Config& config, Inference& node) {
    node.set_output(0, Element::float32, broadcast(node.inputs()));
  }

  static Code expression(const Config& config, [[maybe_unused]] const Node& node) {
    for (const std::string& kernel : config.formula.kernels) {
      include_kernel(kernel);
    }
    return Code::raw(config.formula.text);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("fusion.hpp");
    std::vector<Code> arguments{"ctx", function_code(config.formula, code.inputs().size())};
    for (const Value input : code.inputs()) {
      arguments.push_back(operand(input));
    }
    code.define(code.output(), call_with("elementwise", arguments));
  }
};

// The operands of a chain, each once.
class Operands {
 public:
  const Values& values() const { return values_; }

  // The formula of a node over these operands, in which `inner` stands for the value `fused`.
  Expression formula_of(const Node& node, const Expression& own, Value fused = {},
                        const Expression& inner = {}) {
    std::vector<Expression> arguments;
    for (const Value input : node.inputs()) {
      if (!own.uses(arguments.size())) {
        arguments.emplace_back();
      } else {
        arguments.push_back(input == fused ? inner : term(node, input));
      }
    }
    return own.substitute(arguments);
  }

 private:
  Expression term(const Node& node, Value value) {
    const Values inputs = node.inputs();
    const auto hides_it = [&](Value other) {
      return !other.is_constant() && is_single_within(value, other);
    };
    if (value.is_constant() && !value.is_learned() &&
        std::any_of(inputs.begin(), inputs.end(), hides_it)) {
      return Expression::number(static_cast<float>(*value.number()));
    }
    const auto index =
        static_cast<size_t>(std::find(values_.begin(), values_.end(), value) - values_.begin());
    if (index == values_.size()) values_.push_back(value);
    return Expression::argument(index);
  }

  Values values_;
};

// Whether it depends on weights alone, and so is computed once, when the model loads.
bool is_fixed(Value value, int depth = 3) {
  if (value.is_constant()) return true;
  const Values inputs = value.producer().inputs();
  return depth > 0 && !inputs.empty() &&
         std::all_of(inputs.begin(), inputs.end(),
                     [&](Value input) { return !input || is_fixed(input, depth - 1); });
}

// Inside the loop of `user`, the elements of a smaller value would be computed over and over.
bool is_computed_once(Value value, const Node& user) {
  if (value.rank() && user.output().rank()) return !repeats_in(value, user.output());
  const Values inputs = user.inputs();
  return std::all_of(inputs.begin(), inputs.end(),
                     [&](Value input) { return !input || input == value || input.size() == 1; });
}

bool fuse_input(Rewriter& node, const Expression& own, Value input) {
  const std::optional<Expression> first = Expression::of(input.producer());
  if (!first || !input.has_one_user() || is_fixed(input) || !is_computed_once(input, node))
    return false;
  Operands operands;
  const Expression inner = operands.formula_of(input.producer(), *first);
  const Expression formula = operands.formula_of(node, own, input, inner);
  if (formula.operation_count() > most_operations ||
      operands.values().size() > onnxconv::detail::max_operands)
    return false;
  node.replace(node.add(chain_op, operands.values(), {{"formula", formula.to_strings()}}));
  return true;
}

// Even if one of them gave way to operands that the others have.
bool has_too_many_tensors(const Values& inputs) {
  std::set<oc_value*> tensors;
  for (const Value input : inputs) {
    if (!input.is_constant()) tensors.insert(input.handle());
  }
  return tensors.size() > onnxconv::detail::max_operands + 1;
}

void fuse_chain(Rewriter& node) {
  const std::optional<Expression> own = Expression::of(node);
  const Values inputs = node.inputs();
  if (!own || has_too_many_tensors(inputs)) return;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (own->uses(i) && fuse_input(node, *own, inputs[i])) return;
  }
}

}  // namespace

Entries chain_entries() {
  return {op<Chain>(chain_op, since(1), trait::any_layout),
          rewrite("fuse_chain", stage::fuse, any_op, fuse_chain)};
}

}  // namespace fusion
