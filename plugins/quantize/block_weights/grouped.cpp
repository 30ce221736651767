// The private op for quantized experts. Its attributes are those of MatMulNBits for one of them.
#include "entries.hpp"
#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/internal/packing.hpp"

namespace {

using namespace onnxconv::sdk;
using onnxconv::BlockPacking;
using onnxconv::Packing;

// The codes, scales and zero points have a row for each output of each group, padded to whole
// panels.
struct GroupedBlockLinear {
  enum Input : uint8_t { x, codes, indices, bias, scales, zeros };

  using Config = BlockLayer;

  static Config extract_config(const Node& node) {
    node.ignore(packed_attribute);
    const BlockPacking packing = block_packing_of(node);
    return {.packing = packing,
            .int8 = node.get<bool>("int8"),
            .codes = {packing.as(Packing::block_codes), codes},
            .scales = {Packing(), scales},
            .zeros = {packing.as(Packing::block_zeros), zeros}};
  }

  static void infer_types(const Config& config, Inference& node) {
    require_float_scales(node.input(scales));
    node.set_output(0, Element::float32,
                    Dims{node.input(x).dim(0), node.input(indices).dim(1), config.packing.outputs});
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("grouped_block_linear.hpp");
    code.call("grouped_block_linear", code.input(x), config.codes.code(code),
              config.scales.code(code), code.input(indices),
              Options("inputs", config.packing.inputs)
                  .add("outputs", config.packing.outputs)
                  .add("bits", config.packing.bits, 4)
                  .add("zero_points", config.zeros.code(code))
                  .add("int8", config.int8, false)
                  .add("bias", code.input(bias)));
  }

  static Dim flops(const Config& config, const Node& node) {
    return 2 * node.output().size() * config.packing.inputs;
  }
};

void pack(Rewriter& layer) {
  const BlockLayer config = GroupedBlockLinear::extract_config(layer);
  pack_inputs(layer, {config.codes, config.scales, config.zeros});
}

}  // namespace

Entries grouped_entries() {
  return {op<GroupedBlockLinear>(grouped_block_linear_op, since(1)),
          rewrite("pack_grouped_block_linear", stage::pack, grouped_block_linear_op, pack)};
}
