// The Gather of a tied table reads the layer's packed codes, so that the file holds them once.
#include "onnxconv/internal/tied_table.hpp"

#include <algorithm>

#include "entries.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace {

using namespace onnxconv::sdk;

constexpr const char* packed_gather_op = "onnxconv::GatherPackedBlocks";

// Its inputs are codes, indices, scales and zero points.
struct GatherPackedBlocks {
  struct Config {
    int64_t rows;
    int64_t bits;
  };

  static Config extract_config(const Node& node) {
    return {node.get<int64_t>("rows"), code_bits(node)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value codes = node.input(0);
    MaybeDims shape = node.input(1).shape();
    if (shape) shape->push_back(codes.dim(1) * codes.dim(2) * (32 / config.bits));
    node.set_output(0, node.input(2).element(), shape);
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("gather_packed_blocks.hpp");
    code.call(
        "gather_packed_blocks", code.input(0), code.input(1), code.input(2),
        Options("rows", config.rows).add("bits", config.bits, 4).add("zero_points", code.input(3)));
  }
};

bool is_packed_from(Value packed, Value plain) {
  if (!packed || !plain) return packed == plain;
  const Value source = packed.producer().input(0);
  if (!packed.producer().is(pack_op) || !plain.is_constant() ||
      source.element() != plain.element() || source.shape() != plain.shape()) {
    return false;
  }
  if (plain.element() != Element::uint8) return source.numbers() == plain.numbers();
  return std::ranges::equal(source.data<uint8_t>(), plain.data<uint8_t>());
}

void share_table(Rewriter& gather) {
  const Value table = gather.input(0);
  if (table.element() != Element::uint8 || gather.get<int64_t>("gather_axis", 0) % 2 != 0 ||
      gather.get<int64_t>("quantize_axis", 1) % 2 == 0) {
    return;
  }
  const Node layer = tied_layer(gather, [&](const Node& node) {
    return node.is(layer_op) && node.get<std::string>(table_attribute, "").empty() &&
           code_bits(node) == code_bits(gather) &&
           node.get<int64_t>("block_size") == gather.get<int64_t>("block_size", 128) &&
           is_packed_from(node.input(1), table) && is_packed_from(node.input(4), gather.input(2)) &&
           is_packed_from(node.input(5), gather.input(3));
  });
  if (!layer) return;
  gather.replace(gather.add(packed_gather_op,
                            {layer.input(1), gather.input(1), layer.input(4), layer.input(5)},
                            {{"rows", layer.get<int64_t>("N")}, {"bits", code_bits(layer)}}));
}

}  // namespace

Entries tied_table_entries() {
  return {op<GatherPackedBlocks>(packed_gather_op, since(1)), lowering("vulkan", packed_gather_op),
          rewrite("share_table", stage::pack, gather_op, share_table)};
}
