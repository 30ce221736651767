// GatherBlockQuantized.
#include <utility>

#include "entries.hpp"
#include "onnxconv/sdk/lowering.hpp"

namespace {

using namespace onnxconv::sdk;

struct GatherBlockQuantized {
  struct Config {
    int64_t axis;
    int64_t block_axis;
    int64_t block_size;
    int64_t bits;
  };

  static Config extract_config(const Node& node) {
    const auto block_size = node.get<int64_t>("block_size", 128);
    require(block_size > 0 && block_size < int64_t{1} << 30, "the block_size is ", block_size,
            ", but must be positive and below 2^30");
    require_inputs(node, 4);
    return {node.get<int64_t>("gather_axis", 0), node.get<int64_t>("quantize_axis", 1), block_size,
            code_bits(node)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const Value table = node.input(0);
    const Value indices = node.input(1);
    require(table && indices && node.input(2), "it needs a table, indices and scales");
    const Element code = table.element();
    require(code == Element::uint8 || code == Element::uint4 || code == Element::int4,
            "the table is ", code, ", but must be uint8, uint4 or int4");
    require(!node.input(3) || node.input(3).element() == code, "the zero points must be ", code);
    require(indices.element() == Element::int32 || indices.element() == Element::int64,
            "the indices are ", indices.element(), ", but must be int32 or int64");
    require_float_scales(node.input(2));
    MaybeDims shape = table.shape();
    if (table.rank() > 0 && code == Element::uint8)
      shape->back() = shape->back() * (8 / config.bits);
    node.set_output(0, node.input(2).element(), replace_axis(shape, config.axis, indices.shape()));
  }

  static void emit(const Config& config, Emitter& code) {
    include_kernel("gather_blocks.hpp");
    code.call("gather_blocks", code.input(0), code.input(1), code.input(2), code.input(3),
              Options()
                  .add("axis", config.axis, 0)
                  .add("block_axis", config.block_axis, 1)
                  .add("block_size", config.block_size, 128)
                  .add("bits", config.bits, 4));
  }
};

// Two 4-bit elements in each byte, along the last axis. An absent value gives zeros.
Value in_bytes(Value elements, Value like) {
  Int64s shape = *constants(like.shape());
  const int64_t length = std::exchange(shape.back(), (shape.back() + 1) / 2);
  return elements ? rows_of_codes(elements, {length, 1}, length, 4, shape)
                  : new_constant<uint8_t>(shape, like).value;
}

// A tensor of 4-bit elements takes a byte for each in memory, but a table of bytes stays mapped.
void keep_table_packed(Rewriter& node) {
  const Value table = node.input(0);
  const Value scales = node.input(2);
  const Value zeros = node.input(3);
  if (table.element() == Element::uint8 || !table.is_constant() || !scales.is_constant() ||
      scales.rank() != table.rank() || (zeros && !zeros.is_constant()) ||
      table.dim(-1).constant().value_or(1) % 2 != 0 || (zeros && zeros.shape() != scales.shape())) {
    return;
  }
  const bool needs_zeros = zeros || table.element() == Element::uint4;
  const Values inputs{in_bytes(table, table), node.input(1), scales,
                      needs_zeros ? in_bytes(zeros, zeros ? zeros : scales) : Value()};
  node.replace(node.copy(node, inputs, {{"bits", 4}}).front());
}

}  // namespace

Entries gather_blocks_entries() {
  return {op<GatherBlockQuantized>(gather_op, since(1)), lowering("vulkan", gather_op),
          rewrite("keep_table_packed", stage::pack, gather_op, keep_table_packed)};
}
