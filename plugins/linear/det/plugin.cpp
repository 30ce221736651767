#include "onnxconv/plugin.hpp"

using namespace onnxconv::sdk;

namespace {

MaybeDims shape_of_squares(Value x) {
  require_rank(x, 2, onnxconv::max_rank);
  unify(x.dim(-2), x.dim(-1), "the rows and columns of a matrix");
  return x.shape();
}

struct Det : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    MaybeDims shape = shape_of_squares(node.input(0));
    if (shape) shape->resize(shape->size() - 2);
    node.set_output(0, node.input(0).element(), shape);
  }

  static void emit(const Config&, Emitter& code) { code.call("det", code.input(0)); }
};

// ONNX Runtime's op, which PyTorch's and TensorFlow's exporters write for lack of a standard one.
struct Inverse : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    require_inputs(node, 1);
    const Value x = required_input(node, 0);
    require(is_float(x.element()), "its input is ", x.type(), ", not of floats");
    node.set_output(0, x.element(), shape_of_squares(x));
  }

  static void emit(const Config&, Emitter& code) {
    include_kernel("inverse.hpp");
    code.call("inverse", code.input(0));
  }
};

}  // namespace

ONNXCONV_PLUGIN("det", op<Det>("Det", since(11)), op<Inverse>("com.microsoft::Inverse", since(1)));
