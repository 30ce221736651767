// Fuses Sqrt(a * a + b * b), the magnitude of a spectrum, into an op of a private domain.
#include "onnxconv/plugin.hpp"
#include "onnxconv/sdk/options.hpp"

using namespace onnxconv::sdk;

namespace {

constexpr const char* fused_op = "com.example::Magnitude";

struct Magnitude : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    node.set_output(0, node.input(0).type());
  }

  static void emit(const Config&, Emitter& code) {
    // --plugin-option magnitude.formula=hypot asks for the slower form whose squares cannot
    // overflow.
    if (option_choice("formula", {"plain", "hypot"}) == "hypot") {
      code.call("custom::magnitude<true>", code.input(0), code.input(1));
    } else {
      code.call("custom::magnitude", code.input(0), code.input(1));
    }
  }
};

// The x of x * x, or an absent value.
Value squared(Value square) {
  const Node product = square.producer();
  return product.is("Mul") && product.input(0) == product.input(1) ? product.input(0) : Value();
}

void fuse(Rewriter& root) {
  const Node sum = root.input(0).producer();
  if (!sum.is("Add") || !sum.output().has_one_user()) return;
  const Value a = squared(sum.input(0));
  const Value b = squared(sum.input(1));
  // The kernel does not broadcast.
  if (!a || !b || a.element() != Element::float32 || !a.shape() || a.shape() != b.shape()) return;
  root.replace(root.add(fused_op, {a, b}));
}

}  // namespace

ONNXCONV_PLUGIN("magnitude", op<Magnitude>(fused_op, since(1)),
                rewrite("fuse a magnitude", stage::recognize, "Sqrt", fuse));
