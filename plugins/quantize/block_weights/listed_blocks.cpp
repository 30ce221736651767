// MatMulNBits with g_idx, which names the block of each input. GPTQ writes it when it quantizes the
// inputs in the order of their importance.
#include <algorithm>
#include <numeric>

#include "entries.hpp"
#include "onnxconv/internal/scalars.hpp"
#include "onnxconv/sdk/composite.hpp"

using namespace onnxconv::sdk;
using onnxconv::BlockPacking;

namespace {

enum Input : uint8_t { x, codes, scales, zeros, groups, bias };

// The inputs in an order in which each lies in its own block, if there is one.
std::optional<Int64s> order_by_blocks(Value listed, const BlockPacking& packing) {
  const Int64s blocks = listed.ints().value_or(Int64s());
  if (std::ssize(blocks) < packing.inputs) return std::nullopt;
  Int64s order(packing.inputs);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return blocks[a] < blocks[b]; });
  for (int64_t k = 0; k < packing.inputs; ++k) {
    if (blocks[order[k]] != k / packing.block_size) return std::nullopt;
  }
  return order;
}

Value reordered(Rewriter& node, const BlockPacking& packing, const Int64s& order) {
  Values inputs = node.inputs();
  inputs[groups] = {};
  if (!std::is_sorted(order.begin(), order.end())) {
    const int64_t width = packing.code_bytes() / packing.outputs;
    const uint8_t* const from = node.input(codes).data<uint8_t>().data();
    const auto sorted = new_constant<uint8_t>({packing.outputs, width}, node.input(codes));
    for (int64_t row = 0; row < packing.outputs; ++row) {
      for (int64_t k = 0, bit = 0; k < packing.inputs; ++k, bit += packing.bits) {
        sorted.data[row * width + bit / 8] |=
            onnxconv::code_at(from + row * width, order[k], packing.bits) << (bit % 8);
      }
    }
    const auto indices = new_constant<int32_t>({packing.inputs}, node.input(groups));
    std::copy(order.begin(), order.end(), indices.data.begin());
    inputs[codes] = sorted.value;
    const Value checked = if_equal(node, node.input(x), axis_size(node, node.input(x), -1),
                                   constant({packing.inputs}), "the input's last dim and K");
    inputs[x] = node.add("Gather", {checked, indices.value}, {{"axis", -1}});
  }
  return node.add(matmul_op, inputs, to_attributes(packing));
}

// [N, K], made anew in each call.
Value dequantized(Rewriter& node, const BlockPacking& packing) {
  const Element element = node.input(scales).element();
  const auto rows = [&](Input index) {
    return node.add("Reshape", {node.input(index), constant({packing.outputs, -1})});
  };
  const auto unpacked = [&](Input index, int64_t count) {
    const Value length = constant(Element::int64, {}, {static_cast<double>(count)});
    return cast(node, node.add("Unpack", {rows(index), length}, {{"bits", packing.bits}}), element);
  };
  const auto first_inputs = [&](Value all) {
    return slice_along(node, all, -1, constant({0}), constant({packing.inputs}));
  };
  const auto of_each_input = [&](Value numbers) {
    return node.add("Gather", {numbers, first_inputs(node.input(groups))}, {{"axis", 1}});
  };
  Value zero = constant(element, {}, {static_cast<double>(1 << (packing.bits - 1))});
  if (const Value given = node.input(zeros)) {
    zero =
        of_each_input(given.element() == element ? rows(zeros) : unpacked(zeros, packing.blocks()));
  }
  const Value steps = first_inputs(unpacked(codes, packing.blocks() * packing.block_size));
  return node.add("Mul", {node.add("Sub", {steps, zero}), of_each_input(rows(scales))});
}

}  // namespace

Value with_listed_blocks(Rewriter& node) {
  const BlockPacking packing = block_packing_of(node);
  const std::optional<Int64s> order = order_by_blocks(node.input(groups), packing);
  if (order && node.input(codes).is_constant()) return reordered(node, packing, *order);
  const Value weights = node.add("Transpose", {dequantized(node, packing)});
  return plus_optional(node, node.add("MatMul", {node.input(x), weights}), node.input(bias));
}
