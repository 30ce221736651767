// Models in float16 or bfloat16. Their matrices stay 16 bits wide, but what flows between the
// layers is float32: processors calculate in that, and the other plugins' fusions apply to it.
#include "onnxconv/plugin.hpp"

#include <algorithm>
#include <string_view>

#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/internal/packed_linear.hpp"
#include "onnxconv/internal/permutation.hpp"
#include "onnxconv/internal/products.hpp"
#include "onnxconv/sdk/layer_shaders.hpp"
#include "onnxconv/sdk/lowering.hpp"
#include "widening.hpp"

using namespace onnxconv::sdk;

namespace {

constexpr const char* layer_op = half_linear_op;
constexpr std::string_view layer_kernel = "half_linear";
// Whether the model itself multiplies in float16, and does not only store its weights so.
constexpr const char* halves_attribute = "in_float16";

struct HalfLinear : PackedLinear<layer_kernel> {
  static Config extract_config(const Node& node) {
    node.ignore(halves_attribute);
    return PackedLinear::extract_config(node);
  }
};

// Cooperative matrices take x in two parts, whose products with an infinity could cancel to a NaN.
bool may_cooperate(const Node& layer) {
  const Value weights = layer.input(1);
  const auto is_finite = [](uint16_t bits) { return (bits & 0x7c00) != 0x7c00; };
  return layer.get<bool>(halves_attribute, false) && weights.is_constant() &&
         std::ranges::all_of(weights.data<uint16_t>(), is_finite);
}

void emit_for_vulkan(Emitter& code) {
  const HalfLinear::Config config = HalfLinear::extract_config(code);
  if (!may_cooperate(code)) return HalfLinear::emit(config, code);
  Options options;
  options.add_unless(config.outputs % onnxconv::panel_width == 0, "outputs", config.outputs);
  options.add("cooperative", true);
  add_epilogue(code, options, {"half_linear", "cooperative_linear"});
  include_kernel("half_linear.hpp");
  code.call("half_linear", code.input(0), config.weights.code(code), options);
}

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
  Attributes attributes = HalfLinear::attributes(weights, transposed);
  if (b.element() == Element::float16 && !target_device().empty()) {
    attributes.emplace_back(halves_attribute, 1);
  }
  Value y = node.add(layer_op, {widened(node, node.input(0)), weights}, attributes);
  if (const Value c = gemm_addend(node, node)) y = node.add("Add", {y, widened(node, c)});
  node.replace(narrowed(node, y, b.element()));
}

}  // namespace

ONNXCONV_PLUGIN("half_weights", op<HalfLinear>(layer_op, since(1)),
                lowering("vulkan", layer_op, {.emit = emit_for_vulkan}),
                rewrite("lower_half_linear", stage::widen, "MatMul", lower),
                rewrite("lower_half_linear", stage::widen, "Gemm", lower),
                rewrite("lower_half_linear", stage::lower_weights, "MatMul", lower),
                rewrite("lower_half_linear", stage::lower_weights, "Gemm", lower),
                widening_entries(),
                rewrite("half_linear_bias", stage::lower, layer_op, absorb_bias),
                rewrite("half_linear_epilogue", stage::epilogue, layer_op,
                        absorb_epilogue_by_channel),
                rewrite("pack_half_linear", stage::pack, layer_op, HalfLinear::pack));
