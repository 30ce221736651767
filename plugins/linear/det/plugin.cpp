#include "onnxconv/plugin.hpp"

using namespace onnxconv::sdk;

namespace {

struct Det : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    const Value x = node.input(0);
    require_rank(x, 2, onnxconv::max_rank);
    unify(x.dim(-2), x.dim(-1), "the rows and columns of a matrix");
    MaybeDims shape = x.shape();
    if (shape) shape->resize(shape->size() - 2);
    node.set_output(0, x.element(), shape);
  }

  static void emit(const Config&, Emitter& code) { code.call("det", code.input(0)); }
};

}  // namespace

ONNXCONV_PLUGIN("det", op<Det>("Det", since(11)));
