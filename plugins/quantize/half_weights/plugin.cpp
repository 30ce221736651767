// Models in float16 or bfloat16. Their matrices stay 16 bits wide, but what flows between the
// layers is float32: processors calculate in that, and the other plugins' fusions apply to it.
#include "onnxconv/plugin.hpp"

#include <algorithm>
#include <string_view>

#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/internal/packed_linear.hpp"
#include "onnxconv/internal/permutation.hpp"
#include "onnxconv/internal/products.hpp"
#include "widening.hpp"

using namespace onnxconv::sdk;

namespace {

constexpr const char* layer_op = "onnxconv::HalfLinear";
constexpr std::string_view layer_kernel = "half_linear";
Value pack(Value weights, bool transposed) {
  const int64_t inputs = *weights.dim(transposed ? 1 : 0).constant();
  const int64_t outputs = *weights.dim(transposed ? 0 : 1).constant();
  const Int64s shape{onnxconv::ceil_div(outputs, panel_width), inputs, panel_width};
  const NewConstant<std::byte> packed = new_constant(weights.element(), shape, weights);
  const uint16_t* from = weights.data<uint16_t>().data();
  auto* to = reinterpret_cast<uint16_t*>(packed.data.data());
  for (int64_t first = 0; first < outputs; first += panel_width) {
    for (int64_t k = 0; k < inputs; ++k, to += panel_width) {
      for (int64_t j = first; j < std::min(first + panel_width, outputs); ++j) {
        to[j - first] = from[transposed ? j * inputs + k : k * outputs + j];
      }
    }
  }
  return packed.value;
}

bool is_plain_product(const Node& node) {
  return (node.is("MatMul") || node.is("Gemm")) && GemmAttributes::of(node).plain();
}

// All the products with one matrix share its packed copy.
void pack_weights(Rewriter& node) {
  const Value b = node.input(1);
  // The transposes of the largest constants are not folded.
  const Value original = before_swap(b);
  Value weights = original ? original : b;
  if (weights.producer().is("Cast") && weights.element() == Element::float32) {
    weights = weights.producer().input(0);
  }
  if (!is_half(weights) || !weights.is_constant() || b.rank() != 2 || b.size() == 0) return;
  const bool transpose_b = node.get<bool>("transB", false);
  Value packed;
  for (const Node& product : b.users()) {
    if (!is_plain_product(product) || product.input(0) == b || product.input(2) == b ||
        product.get<bool>("transB", false) != transpose_b) {
      continue;
    }
    if (!packed) packed = pack(weights, transpose_b != static_cast<bool>(original));
    const Attributes outputs{{"outputs", *b.dim(transpose_b ? 0 : 1).constant()}};
    Value y = node.add(layer_op, {widened(node, product.input(0)), packed}, outputs, product);
    if (const Value c = gemm_addend(node, product)) {
      y = node.add("Add", {y, widened(node, c)}, {}, product);
    }
    node.replace(product.output(), narrowed(node, y, b.element()));
  }
}

}  // namespace

ONNXCONV_PLUGIN("half_weights", op<PackedLinear<layer_kernel>>(layer_op, since(1)),
                rewrite("lower_half_linear", stage::widen, "MatMul", pack_weights),
                rewrite("lower_half_linear", stage::widen, "Gemm", pack_weights),
                widening_entries(),
                rewrite("half_linear_bias", stage::lower, layer_op, absorb_bias),
                rewrite("half_linear_epilogue", stage::epilogue, layer_op, absorb_epilogue));
