// MatMul and Gemm as the standard has them. linear.cpp takes over those with constant weights.
#include "onnxconv/plugin.hpp"

#include <cmath>

#include "linear.hpp"
#include "onnxconv/internal/permutation.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace {

using namespace onnxconv::sdk;

// A MatMul whose right operand has its last two axes the other way round.
constexpr const char* transposed_op = "onnxconv::MatMulTransposed";

struct MatMul : NoConfig {
  static void infer_types(const Config&, Inference& node) {
    const Value a = node.input(0);
    node.set_output(0, a.element(), matmul_shape(a, node.input(1), node.is(transposed_op)));
  }

  static void emit(const Config&, Emitter& code) {
    code.call("matmul", code.input(0), code.input(1),
              Options().add("transpose_b", code.is(transposed_op), false));
  }

  static Dim flops(const Config&, const Node& node) {
    return 2 * node.output().size() * node.input(0).dim(-1);
  }
};

struct Gemm {
  using Config = GemmAttributes;

  static Config extract_config(const Node& node) { return GemmAttributes::of(node); }

  static Dim depth(const Config& config, const Node& node) {
    return unify(node.input(0).dim(config.transpose_a ? 0 : 1),
                 node.input(1).dim(config.transpose_b ? 1 : 0), "the inner dims");
  }

  // From opset 29 on, A may have any rank.
  static void as_matrix_product(const Config& config, Inference& node) {
    Rewriter graph(node.handle());
    const auto times = [&](Value x, float factor) {
      return factor == 1 ? x : graph.add("Mul", {x, number_like(x, factor)});
    };
    Value a = node.input(0);
    require_rank(a, 1, onnxconv::max_rank);
    require(is_float(a.element()) || (config.alpha == std::trunc(config.alpha) &&
                                      config.beta == std::trunc(config.beta)),
            "on integers of another rank than 2, alpha and beta must be whole numbers");
    if (config.transpose_a && a.rank() != 1) {
      a = graph.add("Einsum", {a}, {{"equation", std::string("...ij->...ji")}});
    }
    const Value b = config.transpose_b ? graph.add("Transpose", {node.input(1)}) : node.input(1);
    Value y = times(graph.add("MatMul", {a, b}), config.alpha);
    if (node.input(2) && config.beta != 0) {
      require_rank(node.input(2), 0, y.rank().value_or(onnxconv::max_rank));
      y = graph.add("Add", {y, times(node.input(2), config.beta)});
    }
    node.set_output(0, y.type());
    graph.replace(y);
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value a = node.input(0);
    const Value b = node.input(1);
    const Value c = node.input(2);
    require_rank(b, 2, 2);
    if (node.opset() >= 29 && a.rank() != 2) return as_matrix_product(config, node);
    require_rank(a, 2, 2);
    require_rank(c, 0, 2);
    depth(config, node);
    const Dims shape{a.dim(config.transpose_a ? 1 : 0), b.dim(config.transpose_b ? 0 : 1)};
    for (int axis = -c.rank().value_or(0); axis < 0; ++axis) {
      require(!differ(c.dim(axis), 1) || !differ(c.dim(axis), shape.end()[axis]), "C is ", c.type(),
              ", which does not broadcast to the product's shape ", shape);
    }
    node.set_output(0, a.element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    code.call("gemm", code.input(0), code.input(1), code.input(2),
              Options()
                  .add("alpha", config.alpha, 1.0F)
                  .add("beta", config.beta, 1.0F)
                  .add("transpose_a", config.transpose_a, false)
                  .add("transpose_b", config.transpose_b, false));
  }

  static Dim flops(const Config& config, const Node& node) {
    return 2 * node.output().size() * depth(config, node);
  }
};

// The kernel rearranges its right operand anyway.
void absorb_transpose(Rewriter& product) {
  const Value original = before_swap(product.input(1));
  if (original) product.replace(product.add(transposed_op, {product.input(0), original}));
}

}  // namespace

ONNXCONV_PLUGIN("matmul", op<MatMul>("MatMul", since(1), trait::any_float),
                op<Gemm>("Gemm", since(1), trait::any_float), op<MatMul>(transposed_op, since(1)),
                rewrite("transpose_into_matmul", stage::finish, "MatMul", absorb_transpose),
                lowering("vulkan", "MatMul", {.supports = computes_in_float32}),
                lowering("vulkan", "Gemm", {.supports = computes_in_float32}),
                lowering("vulkan", transposed_op, {.supports = computes_in_float32}),
                linear_entries(), tied_table_entries());
