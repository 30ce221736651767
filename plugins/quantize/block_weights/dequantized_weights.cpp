// A product of floats with a DequantizeLinear of constant weights is a MatMulNBits, and so never
// needs them as floats.
#include <algorithm>

#include "entries.hpp"
#include "onnxconv/internal/products.hpp"
#include "onnxconv/kernels/block_packing.hpp"
#include "onnxconv/sdk/composite.hpp"

namespace {

using namespace onnxconv::sdk;
using onnxconv::BlockPacking;

int64_t bits_of(Element element) {
  if (element == Element::int8 || element == Element::uint8) return 8;
  return element == Element::int4 || element == Element::uint4 ? 4 : 0;
}

// With a row for each output.
Steps steps_of(Value matrix, bool transposed) {
  const int64_t length = *matrix.dim(1).constant();
  return transposed ? Steps{length, 1} : Steps{1, length};
}

Value rows_of_scales(Value source, Steps steps, const BlockPacking& packing) {
  const std::vector<double> from = *source.numbers();
  std::vector<double> rows;
  for (int64_t output = 0; output < packing.outputs; ++output) {
    for (int64_t block = 0; block < packing.blocks(); ++block) {
      rows.push_back(from[static_cast<size_t>(output * steps.row + block * steps.place)]);
    }
  }
  return constant(source.element(), {packing.outputs, packing.blocks()}, rows, source);
}

// How the scales lie, if they go by outputs or by blocks of inputs. Sets the size of a block.
std::optional<Steps> scale_steps(const Node& dequantize, bool transposed, BlockPacking& packing) {
  const Value scales = dequantize.input(1);
  packing.block_size = 16 * onnxconv::ceil_div(packing.inputs, 16);
  if (scales.size() == 1) return Steps{};
  const bool along_inputs =
      (normalize_axis(dequantize.get<int64_t>("axis", 1), 2) == 1) == transposed;
  const auto block_size = dequantize.get<int64_t>("block_size", 0);
  if (block_size == 0) return along_inputs ? std::nullopt : std::optional(Steps{1, 0});
  if (!along_inputs || block_size % 16 != 0) return std::nullopt;
  packing.block_size = std::min(block_size, packing.block_size);
  return steps_of(scales, transposed);
}

void keep_weights_quantized(Rewriter& node) {
  const Node dequantize = node.input(1).producer();
  const Value codes = dequantize.input(0);
  const Value scales = dequantize.input(1);
  if (!dequantize.is("DequantizeLinear") || !codes.is_constant() || codes.rank() != 2 ||
      codes.size() == 0 || bits_of(codes.element()) == 0 || !scales.is_constant() ||
      scales.element() != node.output().element() ||
      (dequantize.input(2) && !dequantize.input(2).is_constant()) ||
      !GemmAttributes::of(node).plain()) {
    return;
  }
  const bool transposed = node.get<bool>("transB", false);
  BlockPacking packing{*codes.dim(transposed ? 1 : 0).constant(),
                       *codes.dim(transposed ? 0 : 1).constant(), bits_of(codes.element())};
  const std::optional<Steps> steps = scale_steps(dequantize, transposed, packing);
  if (!steps) return;

  // MatMulNBits takes the middle code for zero, which suits only signed codes.
  Value zeros = dequantize.input(2);
  Steps zero_steps = *steps;
  if (!zeros && (codes.element() == Element::uint8 || codes.element() == Element::uint4)) {
    zeros = constant(Element::uint8, {}, {0}, scales);
    zero_steps = {};
  }
  const auto rows = [&](Value source, Steps from, int64_t count, int64_t bytes) {
    return rows_of_codes(source, from, count, packing.bits,
                         {packing.outputs, bytes / packing.outputs});
  };
  const Values inputs{
      node.input(0), rows(codes, steps_of(codes, transposed), packing.inputs, packing.code_bytes()),
      rows_of_scales(scales, *steps, packing),
      zeros ? rows(zeros, zero_steps, packing.blocks(), packing.zero_bytes()) : Value()};
  const Value y = node.add(matmul_op, inputs, to_attributes(packing));
  node.replace(plus_optional(node, y, gemm_addend(node, node)));
}

}  // namespace

Value rows_of_codes(Value source, Steps steps, int64_t count, int64_t bits, const Int64s& shape) {
  const auto rows = new_constant<uint8_t>(shape, source);
  const bool is_signed = source.element() == Element::int8 || source.element() == Element::int4;
  const int flip = is_signed ? 1 << (bits - 1) : 0;
  const uint8_t* from = source.data<uint8_t>().data();
  for (int64_t row = 0; row * shape.back() < std::ssize(rows.data); ++row) {
    uint8_t* to = rows.data.data() + row * shape.back();
    for (int64_t i = 0; i < count; ++i) {
      const int code = from[row * steps.row + i * steps.place] & ((1 << bits) - 1);
      to[i * bits / 8] |= (code ^ flip) << (i * bits % 8);
    }
  }
  return rows.value;
}

Entries dequantized_weights_entries() {
  return {rewrite("keep_weights_quantized", stage::lower_weights, "MatMul", keep_weights_quantized),
          rewrite("keep_weights_quantized", stage::lower_weights, "Gemm", keep_weights_quantized)};
}
