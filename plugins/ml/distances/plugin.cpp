// ONNX Runtime's CDist, which skl2onnx writes for nearest neighbours and Gaussian processes.
#include "onnxconv/plugin.hpp"

#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;

// Its second input has a point in each column.
constexpr const char* squares_op = "onnxconv::SquaredDistances";

struct SquaredDistances : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    const Value a = node.input(0);
    const Value b = node.input(1);
    require((a.element() == Element::float32 || a.element() == Element::float64) &&
                b.element() == a.element(),
            "the points are ", a.element(), " and ", b.element(),
            ", but must both be float or double");
    require_rank(a, 2, 2);
    unify(a.dim(1), b.dim(0), "the numbers of coordinates");
    node.set_output(0, a.element(), Dims{a.dim(0), b.dim(1)});
  }

  static void emit(const Config&, Emitter& code) {
    code.call("squared_distances", code.input(0), code.input(1));
  }

  static Dim flops(const Config&, const Node& node) {
    return 3 * node.output().size() * node.input(0).dim(1);
  }
};

Values distances(Rewriter& node) {
  const Value columns = node.add("Transpose", {required_input(node, 1)}, {{"perm", Int64s{1, 0}}});
  const Value squares = node.add(squares_op, {required_input(node, 0), columns});
  const bool root = node.choice("metric", {"sqeuclidean", "euclidean"}) == "euclidean";
  return {root ? node.add("Sqrt", {squares}) : squares};
}

}  // namespace

ONNXCONV_PLUGIN("distances", composite<distances, 2>("com.microsoft::CDist", since(1)),
                op<SquaredDistances>(squares_op, since(1)));
