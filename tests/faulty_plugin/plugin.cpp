// Faults of each kind that a plugin can have, for `verify` to find.
#include "onnxconv/plugin.hpp"

#include <cstdlib>

#include "onnxconv/sdk/options.hpp"

using namespace onnxconv::sdk;

namespace {

struct Unary {
  struct Config {};

  static Config extract_config(const Node&) { return {}; }

  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, node.input(0).type());
  }

  static void call(Emitter& code, const char* kernel) {
    include_kernel("planted.hpp");
    code.call(kernel, code.input(0));
  }
};

struct Twice : Unary {
  static void emit(const Config&, Emitter& code) { call(code, "twice"); }
};

struct Softsign : Unary {
  static void emit(const Config&, Emitter& code) { call(code, "wrong_softsign"); }
};

struct Softplus : Unary {
  static void emit(const Config&, Emitter& code) { call(code, "failing_softplus"); }
};

// Made while the library loads, when there is no host yet.
const Code idle = call("static_cast<void>", "0");

struct Announced : Unary {
  static void emit(const Config&, Emitter& code) {
    code.line(idle + ";");
    include_kernel("announced.hpp");
    code.call("announced", code.input(0));
  }
};

struct Abort : Unary {
  static void emit(const Config&, Emitter&) { std::abort(); }
};

// Ceil(Floor(x)) is Floor(x), not Ceil(x).
void drop_floor(Rewriter& node) {
  const Node floor = node.input(0).producer();
  if (floor.is("Floor")) node.replace(node.add("Ceil", {floor.input(0)}));
}

void make_scalar(Rewriter& node) { node.replace(constant(node.input(0).element(), {}, {1})); }

// A right rewrite, whose Neg the wrong one after it needs.
void spell_out_abs(Rewriter& node) {
  if (!node.input(0).producer().is("Sinh")) return;
  node.replace(node.add("Max", {node.input(0), node.add("Neg", {node.input(0)})}));
}

// Right for Max(x, x) alone.
void take_first(Rewriter& node) {
  const Value x = node.input(0);
  if (x == node.input(1) || x.producer().is("Sinh")) node.replace(x);
}

// These two undo each other.
void to_acosh(Rewriter& node) { node.replace(node.add("Acosh", {node.input(0)})); }
void to_atanh(Rewriter& node) { node.replace(node.add("Atanh", {node.input(0)})); }

// Like a layer before its weights are packed, it has no code.
struct Unpacked : Unary {};

void lower_cosh(Rewriter& node) { node.replace(node.add("test::Unpacked", {node.input(0)})); }
void pack_wrongly(Rewriter& node) { node.replace(node.add("test::Twice", {node.input(0)})); }

void use_absent_op(Rewriter& node) { node.replace(node.add("test::Absent", {node.input(0)})); }

struct Repeated : Unary {
  static void emit(const Config&, Emitter& code) {
    include_kernel("planted.hpp");
    code.call("doubled", code.input(0), option_integer("times", 1));
  }
};

void skip_erf(Rewriter& node) {
  if (option_choice("erf", {"keep", "skip"}) == "skip") node.replace(node.input(0));
}

}  // namespace

ONNXCONV_PLUGIN("faulty", op<Twice>("test::Twice", since(1)), op<Abort>("test::Abort", since(1)),
                op<Announced>("test::Announced", since(1)), op<Softsign>("Softsign", since(1)),
                op<Softplus>("Softplus", since(1)),
                rewrite("drop a floor", stage::tidy, "Ceil", drop_floor),
                rewrite("make a scalar", stage::tidy, "Sign", make_scalar),
                rewrite("take_first", stage::tidy + 1, "Max", take_first),
                rewrite("spell_out_abs", stage::tidy + 1, "Abs", spell_out_abs),
                rewrite("to_acosh", stage::prune, "Atanh", to_acosh),
                rewrite("to_atanh", stage::prune, "Acosh", to_atanh),
                op<Unpacked>("test::Unpacked", since(1)),
                rewrite("lower_cosh", stage::lower, "Cosh", lower_cosh),
                rewrite("pack_wrongly", stage::pack, "test::Unpacked", pack_wrongly),
                rewrite("use_absent_op", stage::tidy, "Asinh", use_absent_op),
                op<Repeated>("test::Repeated", since(1)),
                rewrite("skip_erf", stage::tidy, "Erf", skip_erf));
