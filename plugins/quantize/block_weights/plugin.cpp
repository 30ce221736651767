// MatMulNBits. With constant weights it becomes a layer on packed ones, which are just as narrow.
#include "onnxconv/plugin.hpp"

#include "entries.hpp"
#include "onnxconv/internal/attributes.hpp"
#include "onnxconv/internal/narrow_layer.hpp"
#include "onnxconv/internal/packing.hpp"
#include "onnxconv/kernels/block_packing.hpp"
#include "onnxconv/sdk/lowering.hpp"

using namespace onnxconv::sdk;
using onnxconv::BlockPacking;
using onnxconv::Packing;

int64_t code_bits(const Node& node) {
  const auto bits = node.get<int64_t>("bits", 4);
  require(bits == 2 || bits == 4 || bits == 8, "bits is ", bits, ", but must be 2, 4 or 8");
  return bits;
}

void require_float_scales(Value scales) {
  const Element element = scales.element();
  require(
      element == Element::float32 || element == Element::float16 || element == Element::bfloat16,
      "the scales are ", element, ", but must be float, float16 or bfloat16");
}

BlockPacking block_packing_of(const Node& node) {
  const BlockPacking packing{node.get<int64_t>("K"), node.get<int64_t>("N"), code_bits(node),
                             node.get<int64_t>("block_size")};
  const auto in_range = [](int64_t size) { return size > 0 && size < int64_t{1} << 30; };
  require(in_range(packing.inputs) && in_range(packing.outputs), "K and N are ", packing.inputs,
          " and ", packing.outputs, ", but must be positive and below 2^30");
  require(in_range(packing.block_size) && packing.block_size % 16 == 0, "the block_size is ",
          packing.block_size, ", but must be a positive multiple of 16");
  require(packing.outputs * packing.blocks() < (int64_t{1} << 48) / packing.block_size,
          "K and N are ", packing.inputs, " and ", packing.outputs,
          ", which is too large for any tensor");
  require_inputs(node, 6);
  return packing;
}

Attributes to_attributes(const BlockPacking& packing) {
  return {{"K", packing.inputs},
          {"N", packing.outputs},
          {"bits", packing.bits},
          {"block_size", packing.block_size}};
}

namespace {

MaybeDims result_shape(Value x, const BlockPacking& packing) {
  require_rank(x, 1, onnxconv::max_rank);
  unify(x.dim(-1), packing.inputs, "the input's last dim and K");
  MaybeDims shape = x.shape();
  if (shape) shape->back() = packing.outputs;
  return shape;
}

std::string table_of(const Node& node) { return node.choice(table_attribute, {"", "nf4", "fp4"}); }

Code table_code(const std::string& table) {
  return table.empty() ? Code() : Code::raw("&" + table + "_table");
}

struct MatMulNBits {
  enum Input : uint8_t { x, codes, scales, zeros, groups, bias };

  struct Config {
    BlockPacking packing;
    bool int8;
    std::string table;
  };

  static Config extract_config(const Node& node) {
    const BlockPacking packing = block_packing_of(node);
    require_default(node, "weight_prepacked");
    // The level allows rounding the input. Like ONNX Runtime, do so only where it pays.
    const bool allowed = node.get<int64_t>("accuracy_level", 0) == 4;
    const bool whole_zeros = !node.input(zeros) || node.input(zeros).element() == Element::uint8;
    return {packing, allowed && whole_zeros && packing.bits > 2, table_of(node)};
  }

  static void infer_types(const Config& config, Inference& node) {
    const BlockPacking& packing = config.packing;
    require(node.input(x) && node.input(codes) && node.input(scales),
            "it needs an input, weights and scales");
    require_float_scales(node.input(scales));
    const Element element = node.input(scales).element();
    const auto check = [&](Input index, Element expected, Dim size, const std::string& what) {
      const Value operand = node.input(index);
      require(!operand || (operand.element() == expected && !differ(operand.size(), size)), what,
              " must be ", size, " elements of ", expected);
    };
    require(node.input(x).element() == element, "the input is ", node.input(x).element(),
            ", but the scales are ", element);
    const int64_t blocks = packing.outputs * packing.blocks();
    check(codes, Element::uint8, packing.code_bytes(), "the weights");
    check(scales, element, blocks, "the scales");
    const bool zero_codes = node.input(zeros) && node.input(zeros).element() == Element::uint8;
    check(zeros, zero_codes ? Element::uint8 : element, zero_codes ? packing.zero_bytes() : blocks,
          "the zero points");
    check(bias, element, packing.outputs, "the bias");
    check(groups, Element::int32, node.input(groups).size(), "g_idx");
    node.set_output(0, element, result_shape(node.input(x), packing));
    if (node.input(groups)) {
      Rewriter graph(node.handle());
      graph.replace(with_listed_blocks(graph));
    }
  }

  static void emit(const Config& config, Emitter& code) {
    const BlockPacking& packing = config.packing;
    include_kernel("matmul_nbits.hpp");
    code.call("matmul_nbits", code.input(x), code.input(codes), code.input(scales),
              code.input(zeros), code.input(bias),
              Options("inputs", packing.inputs)
                  .add("outputs", packing.outputs)
                  .add("bits", packing.bits, 4)
                  .add("block_size", packing.block_size, 32),
              config.int8 || !config.table.empty() ? Code(config.int8) : Code(),
              table_code(config.table));
  }
};

// A layer on codes, scales and zero points as MatMulNBits takes them, with a row for each output.
struct BlockLinear {
  using Config = BlockLayer;

  static Config extract_config(const Node& node) {
    accept_epilogue(node);
    node.ignore(packed_attribute);
    node.ignore(table_attribute);
    const BlockPacking packing = block_packing_of(node);
    const bool zero_codes = node.input(5).element() == Element::uint8;
    return {.packing = packing,
            .int8 = node.get<bool>("int8"),
            .codes = {packing.as(Packing::block_codes), 1},
            .scales = {Packing(), 4},
            .zeros = {zero_codes ? packing.as(Packing::block_zeros) : Packing(), 5}};
  }

  static void infer_types(const Config& config, Inference& node) {
    infer_layer(node, result_shape(node.input(0), config.packing));
  }

  static void emit(const Config& config, Emitter& code) {
    const BlockPacking& packing = config.packing;
    Options options;
    if (packing.inputs % packing.block_size != 0) options.add("inputs", packing.inputs);
    options.add_unless(packing.outputs % onnxconv::panel_width == 0, "outputs", packing.outputs);
    options.add("bits", packing.bits, 4).add("zero_points", config.zeros.code(code));
    options.add("table", table_code(table_of(code))).add("int8", config.int8, false);
    add_epilogue(code, options);
    include_kernel("block_linear.hpp");
    const Code weights = config.codes.code(code);
    code.call("block_linear", code.input(0), weights, config.scales.code(code), options);
  }

  static Dim flops(const Config& config, const Node& node) {
    return 2 * node.output().size() * config.packing.inputs;
  }
};

void pack(Rewriter& layer) {
  const BlockLinear::Config config = BlockLinear::extract_config(layer);
  pack_inputs(layer, {config.codes, config.scales, config.zeros});
}

void lower(Rewriter& node) {
  using Op = MatMulNBits;
  const Value codes = node.input(Op::codes);
  const Value zeros = node.input(Op::zeros);
  if (!codes.is_constant() || !node.input(Op::scales).is_constant() ||
      (zeros && !zeros.is_constant())) {
    return;
  }
  const auto [packing, int8, table] = Op::extract_config(node);
  const auto rows = [outputs = packing.outputs](Value value) {
    // A new view would keep layers that share their weights from sharing the packed ones.
    if (!value || (value.rank() == 2 && value.dim(0) == outputs)) return value;
    return reshaped(value, {outputs, *value.size().constant() / outputs});
  };
  const Values inputs{widened(node, node.input(Op::x)),    rows(codes),
                      widened(node, node.input(Op::bias)), Value(),
                      rows(node.input(Op::scales)),        rows(zeros)};
  Attributes attributes = to_attributes(packing);
  attributes.emplace_back("int8", int64_t{int8});
  attributes.emplace_back(table_attribute, table);
  const Value y = node.add(layer_op, inputs, attributes);
  node.replace(narrowed(node, y, node.output().element()));
}

}  // namespace

ONNXCONV_PLUGIN("block_weights", op<MatMulNBits>(matmul_op, since(1)),
                op<BlockLinear>(layer_op, since(1)), lowering("vulkan", layer_op),
                rewrite("lower_block_linear", stage::widen, matmul_op, lower),
                rewrite("lower_block_linear", stage::lower_weights, matmul_op, lower),
                rewrite("block_linear_bias", stage::lower, layer_op, absorb_bias),
                rewrite("block_linear_epilogue", stage::epilogue, layer_op, absorb_epilogue),
                rewrite("pack_block_linear", stage::pack, layer_op, pack), gather_blocks_entries(),
                bitsandbytes_entries(), grouped_entries(), dequantized_weights_entries(),
                tied_table_entries());
