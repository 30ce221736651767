// Models in float16 or bfloat16. Their matrices stay 16 bits wide, but what flows between the
// layers is float32: processors calculate in that, and the other plugins' fusions apply to it.
#include "onnxconv/plugin.hpp"

#include <string_view>

#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/internal/packed_linear.hpp"
#include "onnxconv/internal/permutation.hpp"
#include "onnxconv/internal/products.hpp"
#include "widening.hpp"

using namespace onnxconv::sdk;

namespace {

constexpr const char* layer_op = half_linear_op;
constexpr std::string_view layer_kernel = "half_linear";
using HalfLinear = PackedLinear<layer_kernel>;

void lower(Rewriter& node) {
  const Value b = node.input(1);
  // The transposes of the largest constants are not folded.
  const Value original = before_swap(b);
  Value weights = original ? original : b;
  if (weights.producer().is("Cast") && weights.element() == Element::float32) {
    weights = weights.producer().input(0);
  }
  if (!is_half(weights) || !weights.is_constant() || b.rank() != 2 || b.size() == 0) return;
  const GemmAttributes gemm = GemmAttributes::of(node);
  if (!gemm.plain() || node.input(0) == b) return;
  const bool transposed = gemm.transpose_b != static_cast<bool>(original);
  Value y = node.add(layer_op, {widened(node, node.input(0)), weights},
                     HalfLinear::attributes(weights, transposed));
  if (const Value c = gemm_addend(node, node)) y = node.add("Add", {y, widened(node, c)});
  node.replace(narrowed(node, y, b.element()));
}

}  // namespace

ONNXCONV_PLUGIN("half_weights", op<HalfLinear>(layer_op, since(1)),
                rewrite("lower_half_linear", stage::widen, "MatMul", lower),
                rewrite("lower_half_linear", stage::widen, "Gemm", lower),
                rewrite("lower_half_linear", stage::lower_weights, "MatMul", lower),
                rewrite("lower_half_linear", stage::lower_weights, "Gemm", lower),
                widening_entries(),
                rewrite("half_linear_bias", stage::lower, layer_op, absorb_bias),
                rewrite("half_linear_epilogue", stage::epilogue, layer_op,
                        absorb_epilogue_by_channel),
                rewrite("pack_half_linear", stage::pack, layer_op, HalfLinear::pack));
