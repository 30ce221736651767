// Fuses Sqrt(a * a + b * b), the magnitude of a spectrum, into one op, and folds that op where its
// operands are constants. docs/folds-and-rewrites.md goes through it.
#include "onnxconv/plugin.hpp"

#include "onnxconv/kernels/magnitude.hpp"
#include "onnxconv/sdk/options.hpp"

using namespace onnxconv::sdk;

namespace {

constexpr const char* fused_op = "com.example::Magnitude";

// --plugin-option magnitude.formula=hypot asks for the slower form whose squares cannot overflow.
bool uses_hypot() { return option_choice("formula", {"plain", "hypot"}) == "hypot"; }

struct Magnitude : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    require_inputs(node, 2);
    const Value a = required_input(node, 0);
    const Value b = required_input(node, 1);
    require(a.element() == Element::float32 && b.element() == Element::float32, "its inputs are ",
            a.element(), " and ", b.element(), ", not float");
    node.set_output(0, a.type());
  }

  static void fold(const Config&, Folding& node) {
    const Value a = node.input(0);
    const Value b = node.input(1);
    if (!a.is_constant() || !b.is_constant() || a.shape() != b.shape()) return;
    const int64_t size = *a.size().constant();
    if (size > max_contents) return;

    onnxconv::Context ctx;
    const auto kernel =
        uses_hypot() ? onnxconv::custom::magnitude<true> : onnxconv::custom::magnitude<false>;
    const auto result = kernel(ctx, {a.data<float>(), {size}}, {b.data<float>(), {size}});

    const auto folded = new_constant<float>(*constants(a.shape()), a.is_learned() ? a : b);
    result.copy_to(folded.data);
    node.set_output(0, folded.value);
  }

  static void emit(const Config&, Emitter& code) {
    const char* kernel = uses_hypot() ? "custom::magnitude<true>" : "custom::magnitude";
    code.call(kernel, code.input(0), code.input(1));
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
  if (!a || !b) return;

  // The kernel takes float32, and does not broadcast.
  if (a.element() != Element::float32 || !a.shape() || a.shape() != b.shape()) return;
  // The plain formula rounds as the four nodes do, and hypot does not.
  if (uses_hypot() && root.output().is_exact()) return;

  root.replace(root.add(fused_op, {a, b}));
}

}  // namespace

ONNXCONV_PLUGIN("magnitude", op<Magnitude>(fused_op, since(1)),
                rewrite("fuse a magnitude", stage::recognize, "Sqrt", fuse));
