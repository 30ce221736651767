#include "layers.hpp"

#include "onnxconv/internal/attributes.hpp"
#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/kernels/panels.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;

Value apply_floats(Rewriter& node, size_t index, Value x, Value experts) {
  const Value weights = node.input(2 + 2 * index);
  if (!weights) return {};
  const Values inputs{cast(node, x, weights.element()), weights, experts,
                      node.input(3 + 2 * index)};
  return cast(node, node.add("GroupedMatMul", inputs, {{"transB", 1}}), Element::float32);
}

// The sizes of one layer of QMoE.
struct Quantized {
  int64_t experts;
  int64_t outputs;
  int64_t blocks;

  // A row of `width` for each output of each expert, whose outputs fill whole panels.
  Value rows(Rewriter& node, Value given, int64_t width, int64_t padded_width) const {
    if (!given) return given;
    require(given.size() == experts * outputs * width, given.name(), " is ", given.type(),
            ", but needs ", width, " elements for each of ", outputs, " outputs of ", experts,
            " experts");
    Value all = node.add("Reshape", {given, constant({experts, outputs, width})});
    const int64_t more =
        (onnxconv::panel_width - outputs % onnxconv::panel_width) % onnxconv::panel_width;
    if (more > 0 || padded_width > width) {
      all = node.add("Pad", {all, constant({0, 0, 0, 0, more, padded_width - width})});
    }
    return node.add("Reshape", {all, constant({-1, padded_width})});
  }
};

int64_t bits_of(const Node& node, size_t index) {
  node.choice("quant_type", {"int"});
  require(node.get<int64_t>("weights_prepacked", -1) < 1,
          "its weights are packed for a GPU: build the model for the CPU");
  const std::string own = "fc" + std::to_string(index + 1) + "_expert_weight_bits";
  const auto bits = node.get<int64_t>(own, node.get<int64_t>("expert_weight_bits", 4));
  require(bits == 2 || bits == 4 || bits == 8, "its weights have ", bits,
          " bits, but must have 2, 4 or 8");
  return bits;
}

Value apply_quantized(Rewriter& node, size_t index, Value x, Value experts) {
  const int64_t bits = bits_of(node, index);
  const Value codes = node.input(2 + 3 * index);
  if (!codes) return {};
  const Value scales = required_input(node, 3 + 3 * index);
  const Value bias = node.input(4 + 3 * index);
  Value zeros = node.input(11 + index);
  const Int64s shape = constants(codes.shape()).value_or(Int64s());
  require(shape.size() == 3 && codes.size() != 0 && codes.element() == Element::uint8 &&
              (!zeros || zeros.element() == Element::uint8),
          "its weights are ", codes.type(),
          ", but they and their zero points must be bytes of a fixed shape");
  const int64_t inputs = shape[2] * 8 / bits;
  unify(x.dim(1), inputs, "the inputs of a layer and its weights");
  // Without blocks, each output has one scale, and the zero points are packed along the outputs.
  const bool by_output = node.get<int64_t>("block_size", 0) <= 0 || scales.rank() == 2;
  const int64_t block_size =
      by_output ? 16 * onnxconv::ceil_div(inputs, 16) : positive_count(node, "block_size");
  const Quantized sizes{shape[0], shape[1], onnxconv::ceil_div(inputs, block_size)};
  if (zeros && by_output) {
    zeros = node.add("Unpack",
                     {zeros, constant(Element::int64, {}, {static_cast<double>(sizes.outputs)})},
                     {{"bits", bits}});
  }
  const int64_t zero_bytes = onnxconv::ceil_div(sizes.blocks * bits, 8);
  const Values operands{x,
                        sizes.rows(node, codes, shape[2], sizes.blocks * block_size * bits / 8),
                        experts,
                        bias ? node.add("Reshape", {cast(node, bias, Element::float32),
                                                    constant({sizes.experts, sizes.outputs})})
                             : bias,
                        sizes.rows(node, scales, sizes.blocks, sizes.blocks),
                        sizes.rows(node, zeros, zero_bytes, zero_bytes)};
  const bool rounds = node.get<int64_t>("accuracy_level", 0) == 4 && !by_output && bits > 2;
  return node.add(grouped_block_linear_op, operands,
                  {{"K", inputs},
                   {"N", sizes.outputs},
                   {"bits", bits},
                   {"block_size", block_size},
                   {"int8", int64_t{rounds}}});
}

}  // namespace

const ExpertLayer float_layer = apply_floats;
const ExpertLayer quantized_layer = apply_quantized;
