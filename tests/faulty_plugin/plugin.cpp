// Faults of each kind that a plugin can have, for `verify` to find.
#include "onnxconv/plugin.hpp"

#include <cstdlib>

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

struct Announced : Unary {
  static void emit(const Config&, Emitter& code) {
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

}  // namespace

ONNXCONV_PLUGIN("faulty", op<Twice>("test::Twice", since(1)), op<Abort>("test::Abort", since(1)),
                op<Announced>("test::Announced", since(1)), op<Softsign>("Softsign", since(1)),
                op<Softplus>("Softplus", since(1)),
                rewrite("drop a floor", stage::tidy, "Ceil", drop_floor),
                rewrite("make a scalar", stage::tidy, "Sign", make_scalar));
