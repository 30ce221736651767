// MatMulBnb4, whose codes index a table. Its blocks run through the whole matrix [N, K], and the
// first code of a byte is in its upper half.
#include <algorithm>
#include <bit>
#include <numeric>

#include "entries.hpp"
#include "onnxconv/kernels/code_tables.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;
using onnxconv::BlockPacking;

enum Input : uint8_t { x, codes, scales };

// As a MatMulNBits, with blocks so short that none crosses the end of a row.
Value keep_codes(Rewriter& node, const BlockPacking& given, bool normal) {
  BlockPacking packing = given;
  packing.block_size = std::gcd(given.block_size, given.inputs);
  const auto swapped = new_constant<uint8_t>({packing.code_bytes()}, node.input(codes));
  const std::span bytes = node.input(codes).data<uint8_t>();
  std::transform(bytes.begin(), bytes.end(), swapped.data.begin(),
                 [](uint8_t pair) { return std::rotl(pair, 4); });
  const std::vector<double> largest = *node.input(scales).numbers();
  std::vector<double> repeated;
  for (int64_t i = 0; i < packing.outputs * packing.inputs; i += packing.block_size) {
    repeated.push_back(largest[i / given.block_size]);
  }
  Attributes attributes = to_attributes(packing);
  attributes.emplace_back(table_attribute, std::string(normal ? "nf4" : "fp4"));
  const Value factors =
      constant(node.input(scales).element(), {std::ssize(repeated)}, repeated, node.input(scales));
  return node.add(matmul_op, {node.input(x), swapped.value, factors}, attributes);
}

// [N, K], made anew in each call.
Value dequantized(Rewriter& node, const BlockPacking& packing, bool normal) {
  const auto number = [](int64_t n) {
    return constant(Element::int64, {}, {static_cast<double>(n)});
  };
  const Value count = number(packing.outputs * packing.inputs);
  const Value positions = count_up(node, count);
  const Value nibbles = node.add("Unpack",
                                 {node.add("Reshape", {node.input(codes), constant({-1})}),
                                  number(2 * *node.input(codes).size().constant())},
                                 {{"bits", 4}});
  const Value picked =
      node.add("Gather", {nibbles, node.add("BitwiseXor", {positions, number(1)})});
  const onnxconv::CodeTable& table = normal ? onnxconv::nf4_table : onnxconv::fp4_table;
  const Value entries = constant(node.input(scales).element(), {16}, {table.begin(), table.end()});
  const Value factors =
      node.add("Gather", {node.add("Reshape", {node.input(scales), constant({-1})}),
                          node.add("Div", {positions, number(packing.block_size)})});
  const Value weights =
      node.add("Mul", {node.add("Gather", {entries, cast(node, picked, Element::int32)}), factors});
  return node.add("Reshape", {weights, constant({packing.outputs, packing.inputs})});
}

Values matmul_bnb4(Rewriter& node) {
  node.ignore("training_mode");
  const BlockPacking packing = block_packing_of(node);
  const auto kind = node.get<int64_t>("quant_type");
  require(kind == 0 || kind == 1, "quant_type is ", kind, ", but must be 0 for FP4 or 1 for NF4");
  const int64_t count = packing.outputs * packing.inputs;
  require_float_scales(required_input(node, scales));
  require(required_input(node, codes).element() == Element::uint8 &&
              node.input(codes).size() == (count + 1) / 2 &&
              node.input(scales).size() == onnxconv::ceil_div(count, packing.block_size),
          "its weights are ", node.input(codes).type(), " and ", node.input(scales).type(),
          ", which do not suit K, N and the block_size");
  const bool transposed = node.get<bool>("transB", true);
  if (transposed && packing.inputs % 16 == 0 && node.input(codes).is_constant() &&
      node.input(scales).is_constant()) {
    return {keep_codes(node, packing, kind == 1)};
  }
  const Value weights = dequantized(node, packing, kind == 1);
  return {
      node.add("MatMul", {node.input(x), transposed ? node.add("Transpose", {weights}) : weights})};
}

}  // namespace

Entries bitsandbytes_entries() {
  return composite<matmul_bnb4, 3>("com.microsoft::MatMulBnb4", since(1));
}
