// What matrix products and convolutions share, whatever their element types.
#pragma once

#include "onnxconv/internal/convolution.hpp"
#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/sdk/composite.hpp"
#include "onnxconv/sdk/shapes.hpp"

namespace onnxconv::sdk {

/// Gemm's attributes. A MatMul has their defaults.
struct GemmAttributes {
  float alpha = 1;
  float beta = 1;
  bool transpose_a = false;
  bool transpose_b = false;

  static GemmAttributes of(const Node& node) {
    // Before opset 7 it allows C to broadcast, which is always harmless.
    node.ignore("broadcast");
    return {.alpha = node.get<float>("alpha", 1),
            .beta = node.get<float>("beta", 1),
            .transpose_a = node.get<bool>("transA", false),
            .transpose_b = node.get<bool>("transB", false)};
  }

  /// Whether the node is no more than a * b + c, perhaps with b transposed.
  bool plain() const { return alpha == 1 && beta == 1 && !transpose_a; }
};

/// A Gemm's C, if it has one, for a rewrite that adds it to the product. A sum broadcasts both
/// ways, so unless the shapes rule it out, the code checks that C does not stretch the product.
inline Value gemm_addend(Rewriter& graph, const Node& gemm) {
  const Value c = gemm.input(2);
  if (!c) return c;
  const GemmAttributes attributes = GemmAttributes::of(gemm);
  Value checked = c;
  for (const int axis : {-2, -1}) {
    const Dim size = gemm.output().dim(axis);
    const bool lacks_axis = c.rank().value_or(2) < -axis;
    if (lacks_axis || c.dim(axis) == 1 || c.dim(axis) == size || differ(size, 1)) continue;
    const Value wanted = axis == -2
                             ? axis_size(graph, gemm.input(0), attributes.transpose_a ? 1 : 0)
                             : axis_size(graph, gemm.input(1), attributes.transpose_b ? 0 : 1);
    const Value padded =
        graph.add("Concat", {constant({1, 1}), graph.add("Shape", {c})}, {{"axis", 0}});
    const Value own = graph.add("Gather", {padded, constant({axis})});
    const Value found = graph.add("Where", {graph.add("Equal", {own, constant({1})}), wanted, own});
    checked = if_equal(graph, checked, found, wanted,
                       axis == -2 ? "the rows of Gemm's C and of its product"
                                  : "the columns of Gemm's C and of its product");
  }
  if (c.rank()) return checked;
  const Value rank = axis_size(graph, graph.add("Shape", {c}), 0);
  return if_equal(graph, checked, graph.add("Max", {rank, constant({2})}), constant({2}),
                  "the ranks of Gemm's result and of its product");
}

/// The shape of a matrix product by NumPy's rules. Refuses operands that do not fit.
inline MaybeDims matmul_shape(Value a, Value b, bool transpose_b = false) {
  require_rank(a, 1, 64);
  require_rank(b, 1, 64);
  const MaybeDims left = a.shape();
  const MaybeDims right = b.shape();
  if (!left || !right) return std::nullopt;
  unify(left->back(), b.dim(right->size() > 1 && !transpose_b ? -2 : -1), "the inner dims");
  const auto batch = [](const Dims& dims) {
    return slice(dims, 0, dims.size() > 2 ? dims.size() - 2 : 0);
  };
  Dims shape = broadcast(batch(*left), batch(*right)).value_or(Dims());
  if (left->size() > 1) shape.push_back(a.dim(-2));
  if (right->size() > 1) shape.push_back(b.dim(transpose_b ? -2 : -1));
  return shape;
}

/// Adds a MatMulInteger of `operands`, times both scales. The result has the type of `b_scale`.
inline Value scaled_product(Rewriter& graph, const Values& operands, Value a_scale, Value b_scale) {
  const Value sums = cast(graph, graph.add("MatMulInteger", operands), Element::float32);
  const Value factor = graph.add(
      "Mul", {cast(graph, a_scale, Element::float32), cast(graph, b_scale, Element::float32)});
  return cast(graph, graph.add("Mul", {sums, factor}), b_scale.element());
}

/// The shape of a convolution in ONNX's layout. The bias may be absent.
inline MaybeDims conv_shape(const Convolution& conv, Value x, Value weights, Value bias) {
  const std::optional<size_t> axes = conv.axes(x, weights);
  if (!axes) return std::nullopt;
  unify(x.dim(1), weights.dim(1) * conv.groups, "the channels of the input and the weights");
  require(weights.dim(0).constant().value_or(0) % conv.groups == 0, "the ", weights.dim(0),
          " output channels do not divide into ", conv.groups, " groups");
  require_rank(bias, 1, 1);
  Dims shape{x.dim(0), unify(weights.dim(0), bias.dim(0), "the filters and the biases")};
  for (size_t axis = 0; axis < *axes; ++axis) {
    shape.push_back(conv.output_size(axis, x.dim(static_cast<int64_t>(axis) + 2), weights));
  }
  return shape;
}

}  // namespace onnxconv::sdk
