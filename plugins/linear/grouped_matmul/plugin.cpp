// GroupedMatMul. With constant weights it becomes a private op on packed ones.
#include "onnxconv/plugin.hpp"

#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/internal/packing.hpp"

namespace {

using namespace onnxconv::sdk;
using onnxconv::Packing;

constexpr const char* packed_op = "onnxconv::GroupedLinear";

enum Input : uint8_t { x, weights, indices, bias };

Dims result_shape(const Node& node, Dim outputs) {
  require_rank(node.input(x), 2, 2);
  require_rank(node.input(indices), 2, 2);
  require_rank(node.input(bias), 2, 2);
  return {unify(node.input(x).dim(0), node.input(indices).dim(0), "the rows and their indices"),
          node.input(indices).dim(1),
          unify(outputs, node.input(bias).dim(1), "the outputs and their biases")};
}

Dim count_flops(const Node& node) { return 2 * node.output().size() * node.input(x).dim(1); }

struct GroupedMatMul {
  struct Config {
    bool transposed;
  };

  static Config extract_config(const Node& node) { return {node.get<int64_t>("transB", 0) != 0}; }

  static void infer_types(const Config& config, Inference& node) {
    const Value w = node.input(weights);
    require_rank(w, 3, 3);
    unify(node.input(x).dim(-1), w.dim(config.transposed ? 2 : 1), "the inner dims");
    node.set_output(0, w.element(), result_shape(node, w.dim(config.transposed ? 1 : 2)));
  }

  static void emit(const Config& config, Emitter& code) {
    code.call("grouped_matmul", code.input(x), code.input(weights), code.input(indices),
              code.input(bias), config.transposed ? Code(true) : Code());
  }

  static Dim flops(const Config&, const Node& node) { return count_flops(node); }
};

struct GroupedLinear {
  struct Config {
    int64_t outputs;
    PackedInput weights;
  };

  static Config extract_config(const Node& node) {
    node.ignore(packed_attribute);
    return {node.get<int64_t>("outputs"),
            {{.layout = Packing::gates, .inputs_first = !node.get<bool>("transposed")}}};
  }

  static void infer_types(const Config& config, Inference& node) {
    node.set_output(0, Element::float32, result_shape(node, config.outputs));
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("grouped_linear.hpp");
    code.call("grouped_linear", code.input(x), config.weights.code(code), code.input(indices),
              Options("outputs", config.outputs).add("bias", code.input(bias)));
  }

  static Dim flops(const Config&, const Node& node) { return count_flops(node); }
};

void lower(Rewriter& node) {
  const Value w = node.input(weights);
  if (w.element() != Element::float32 || !stored_weights(w) || w.size() == 0) return;
  const bool transposed = GroupedMatMul::extract_config(node).transposed;
  node.replace(node.add(
      packed_op, node.inputs(),
      {{"outputs", *w.dim(transposed ? 1 : 2).constant()}, {"transposed", int64_t{transposed}}}));
}

void pack(Rewriter& layer) { pack_inputs(layer, {GroupedLinear::extract_config(layer).weights}); }

}  // namespace

ONNXCONV_PLUGIN("grouped_matmul", op<GroupedMatMul>("GroupedMatMul", since(29), trait::any_float),
                op<GroupedLinear>(packed_op, since(1)),
                rewrite("lower_grouped_linear", stage::lower, "GroupedMatMul", lower),
                rewrite("pack_grouped_linear", stage::pack, packed_op, pack));
