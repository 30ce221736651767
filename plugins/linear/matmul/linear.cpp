// A product with a constant matrix becomes a Linear.
#include "linear.hpp"

#include "onnxconv/internal/packed_linear.hpp"
#include "onnxconv/internal/permutation.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace {

using namespace onnxconv::sdk;

constexpr std::string_view linear_kernel = "linear";
using Linear = PackedLinear<linear_kernel>;

void lower(Rewriter& node) {
  const GemmAttributes gemm = GemmAttributes::of(node);
  const Value b = node.input(1);
  // The transposes of the largest constants are not folded.
  const Value original = before_swap(b);
  const Value weights = original ? original : b;
  if (!weights.is_constant() || b.element() != Element::float32 || b.rank() != 2 || b.size() == 0 ||
      node.input(0) == b) {
    return;
  }
  const bool has_beta = gemm.beta != 1 && node.input(2);
  if ((gemm.alpha != 1 || has_beta) && node.output().is_exact()) return;
  // A Gemm with beta needs a constant C to carry it.
  if (has_beta && !is_per_channel(node.input(2), node.output(), -1)) return;

  Value x = node.input(0);
  if (gemm.transpose_a) x = node.add("Transpose", {x}, {{"perm", Int64s{1, 0}}});
  const FoldedSums folded(
      {.value = node.output(),
       .channels = *b.dim(gemm.transpose_b ? 0 : 1).constant(),
       .addend = gemm.beta == 0 ? Value() : gemm_addend(node, node),
       .scalable = weights.has_one_user() && b.has_one_user() ? weights : Value(),
       .alpha = gemm.alpha,
       .beta = gemm.beta});
  const bool transposed = gemm.transpose_b != static_cast<bool>(original);
  const Value y = node.add(linear_op, {x, weights, folded.bias, folded.addend, folded.scales},
                           Linear::attributes(weights, transposed));
  node.replace(folded.end, folded.finish(node, y));
}

// Gemm takes only matrices, so exporters flatten before it and restore the shape after it. Without
// those reshapes, the layer meets its residual and its activation.
void drop_reshapes(Rewriter& layer) {
  const Node before = layer.input(0).producer();
  if (!(before.is("Reshape") || before.is("Flatten")) || !layer.output().has_one_user()) return;
  const Node after = layer.output().users().front();
  if (!after.is("Reshape") || layer.input(residual_input)) return;
  MaybeDims shape = before.input(0).shape();
  if (!shape || shape->empty() || shape->back() != layer.get<int64_t>("inputs")) return;
  shape->back() = layer.get<int64_t>("outputs");
  if (shape != after.output().shape()) return;
  Values inputs = layer.inputs();
  inputs[0] = before.input(0);
  layer.replace(after.output(), layer.copy(layer, inputs).front());
}

}  // namespace

Entries linear_entries() {
  return {op<Linear>(linear_op, since(1)),
          lowering("vulkan", linear_op, {.host_inputs = {scales_input}}),
          rewrite("lower_linear", stage::lower, "MatMul", lower),
          rewrite("lower_linear", stage::lower, "Gemm", lower),
          rewrite("drop_linear_reshapes", stage::layout, linear_op, drop_reshapes),
          rewrite("linear_epilogue", stage::epilogue, linear_op, absorb_epilogue_by_channel),
          rewrite("pack_linear", stage::pack, linear_op, Linear::pack)};
}
