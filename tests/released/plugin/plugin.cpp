// Compiled against the SDK of the first release, so it may use nothing newer. It hands the host
// plain text wherever that SDK did: in calls, in formulas and in the lines of a loop.
#include "onnxconv/plugin.hpp"

using namespace onnxconv::sdk;

namespace {

void emit_formula(const Expression& formula, Emitter& code) {
  include_kernel("released.hpp");
  std::vector<Code> arguments{"ctx", function_code(formula, code.inputs().size())};
  for (const Value input : code.inputs()) {
    arguments.push_back(operand(input));
  }
  code.define(code.output(), call_with("released::apply", arguments));
}

// An elementwise op for built-in rewrites to take in. The test's model gives it its C++, which no
// real plugin may allow.
struct Formula {
  using Config = std::string;

  static Config extract_config(const Node& node) { return node.get<std::string>("text"); }

  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, Element::float32, broadcast(node.inputs()));
  }

  static Code expression(const Config& text, const Node&) {
    include_kernel("released.hpp");
    return Code::raw(text);
  }

  static void emit(const Config& text, Emitter& code) { emit_formula({text, {}}, code); }
};

// Halves its input, and takes in the expressions of the built-in ops after it.
struct Halve {
  using Config = Expression;

  static Config extract_config(const Node& node) {
    const auto formula = node.get<std::vector<std::string>>("formula", {});
    return formula.empty() ? Expression{"$0 * 0.5F", {}} : Expression::from_strings(formula);
  }

  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config& formula, Emitter& code) { emit_formula(formula, code); }
};

void join_halve(Rewriter& node) {
  const Node halve = node.input(0).producer();
  if (node.inputs().size() != 1 || !halve.is("released::Halve")) return;
  const std::optional<Expression> own = Expression::of(node);
  if (!own) return;
  const Expression both = own->substitute({Halve::extract_config(halve)});
  node.replace(node.add("released::Halve", halve.inputs(), {{"formula", both.to_strings()}}));
}

// For as many rounds as its second input says, applies its body and doubles, by turns.
struct Alternate : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    node.infer_body("body", {node.input(0).type()});
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config&, Emitter& code) {
    const Value x = code.output();
    const Body body = code.body("body");
    const Code round = code.new_variable("round");
    code.declare(x);
    code.assign(x, code.input(0));
    code.open_loop("for (int64_t " + round + " = 0; " + round + " < " + item(code.input(1)) +
                   "; ++" + round + ")");
    code.open("if (" + round + " % 2 == 0)");
    code.define(body.inputs[0], peek(x));
    code.write(body);
    code.assign(x, body.outputs[0]);
    code.reopen("else");
    code.line(peek(x) + " = released::apply(ctx, released::affine<2, 0>, " + peek(x) + ");");
    code.close();
    code.close();
  }
};

}  // namespace

ONNXCONV_PLUGIN("released", op<Formula>("released::Formula", since(1)),
                op<Halve>("released::Halve", since(1)),
                op<Alternate>("released::Alternate", since(1)),
                rewrite("join_halve", stage::epilogue, any_op, join_halve));
